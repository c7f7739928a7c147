#include "engine/cuda/kernels.h"

#include <cub/device/device_scan.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

// A warp takes one row of cells, and each of its lanes a word at a time.

namespace apr::cuda {
namespace {

constexpr int rowsPerBlock = 8;

__device__ std::int64_t rowOfWarp() {
    return std::int64_t{blockIdx.x} * rowsPerBlock + threadIdx.y;
}

unsigned blocksFor(std::int64_t rows) {
    return static_cast<unsigned>(divideUp<std::int64_t>(rows, rowsPerBlock));
}

__global__ void countCellsOfRows(const CountCells step) {
    using Reduce = cub::WarpReduce<int>;
    __shared__ Reduce::TempStorage storage[rowsPerBlock];
    const std::int64_t row = rowOfWarp();
    if (row >= step.rows.rowCount()) {
        return;
    }
    const auto cellsOfWord = step.rows.cellsOf(step.rows.planeOf(row), step.rows.rowOf(row));
    int count = 0;
    for (int word = static_cast<int>(threadIdx.x); word < wordsInRow(step.rows.box.x.end);
         word += warpLanes) {
        count += countCells(cellsOfWord(word));
    }
    count = Reduce(storage[threadIdx.y]).Sum(count);
    if (threadIdx.x == 0) {
        step.counts[row] = count;
    }
}

template <class Voxel>
__global__ void writeCellsOfRows(const WriteCells<Voxel> step) {
    using Scan = cub::WarpScan<int>;
    __shared__ Scan::TempStorage storage[rowsPerBlock];
    __shared__ std::uint16_t listedColumns[rowsPerBlock][warpLanes * cellsPerWord];
    const std::int64_t row = step.firstRow + rowOfWarp();
    if (row >= step.endRow) {
        return;
    }
    const int lane = static_cast<int>(threadIdx.x);
    const int z = step.rows.planeOf(row);
    const int y = step.rows.rowOf(row);
    const auto cellsOfWord = step.rows.cellsOf(z, y);
    std::uint16_t* listed = listedColumns[threadIdx.y];
    const std::uint64_t end = step.rowStarts[row + 1] - step.firstCell;
    std::uint64_t next = step.rowStarts[row] - step.firstCell;
    step.source.withRow(z, y, [&](const auto& valueAt) {
        for (int word = lane; next < end; word += warpLanes) {
            const CellWord cells = word < wordsInRow(step.rows.box.x.end) ? cellsOfWord(word) : 0;
            int before = 0;
            int count = 0;
            Scan(storage[threadIdx.y]).ExclusiveSum(countCells(cells), before, count);
            // Listing first lets every lane take a cell, however they are spread over the words.
            listColumns(cells, word, listed + before);
            __syncwarp();
            for (int i = lane; i < count; i += warpLanes) {
                step.columns[next + i] = listed[i];
                step.storeValue(next + i, valueAt(listed[i]));
            }
            __syncwarp();
            next += count;
        }
    });
}

} // namespace

void launch(const CountCells& step, cudaStream_t stream) {
    countCellsOfRows<<<blocksFor(step.rows.rowCount()), dim3(warpLanes, rowsPerBlock), 0, stream>>>(step);
}

void accumulate(const AccumulateCounts& step, DeviceBuffer& scratch, cudaStream_t stream) {
    std::size_t bytes = 0;
    check(cub::DeviceScan::InclusiveSum(nullptr, bytes, step.counts, step.size, stream), "counting cells");
    scratch.reserve(roundUp(bytes, std::size_t{1} << 20));
    check(cub::DeviceScan::InclusiveSum(scratch.data(), bytes, step.counts, step.size, stream),
          "counting cells");
}

template <class Voxel>
void launch(const WriteCells<Voxel>& step, cudaStream_t stream) {
    writeCellsOfRows<<<blocksFor(step.endRow - step.firstRow), dim3(warpLanes, rowsPerBlock), 0, stream>>>(
        step);
}

template void launch(const WriteCells<std::uint8_t>&, cudaStream_t);
template void launch(const WriteCells<std::uint16_t>&, cudaStream_t);
template void launch(const WriteCells<float>&, cudaStream_t);

} // namespace apr::cuda
