#include "engine/cuda/kernels.h"

// A thread takes one cell of side 2. It works out its own two columns of voxels, and gets the two beside them
// from its neighbours in the warp, of which the outer ones only lend their columns.
namespace apr::cuda {
namespace {

constexpr int rowsPerBlock = 8;
constexpr int cellsPerWarp = warpLanes - 2;

__device__ __forceinline__ VoxelColumn fineOfLane(const VoxelColumn& column, int lane) {
    VoxelColumn other{};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        other.fine[i] = __shfl_sync(wholeWarp, column.fine[i], lane);
    }
    return other;
}

template <class Voxel>
__global__ void __launch_bounds__(warpLanes* rowsPerBlock)
    limitCells(const APR_GRID_CONSTANT LimitCells<Voxel> step) {
    const int lane = static_cast<int>(threadIdx.x);
    const int x = static_cast<int>(blockIdx.x) * cellsPerWarp + lane - 1;
    const int y = step.items.y.begin + static_cast<int>(blockIdx.y * rowsPerBlock + threadIdx.y);
    const int z = step.items.z.begin + static_cast<int>(blockIdx.z);
    if (y >= step.items.y.end) {
        return;
    }
    const auto columnAt = step.columnsOf(z, y);
    const VoxelColumn own = columnAt(mirrorIndex(2 * x, step.shape.x));
    const VoxelColumn next = columnAt(mirrorIndex(2 * x + 1, step.shape.x));
    const VoxelColumn before = fineOfLane(next, lane - 1);
    const VoxelColumn after = fineOfLane(own, lane + 1);
    if (lane == 0 || lane > cellsPerWarp || x >= step.items.x.end) {
        return;
    }
    const auto column = [&](int tap) { return tap == 0 ? before : tap == 1 ? own : tap == 2 ? next : after; };
    const FineLimits cell = step.rule.template fineLimits<Voxel>(column, 2 * x + 1 < step.shape.x, z, y, x);
    step.out.low.row(z, y)[x] = cell.limits.low;
    step.out.high.row(z, y)[x] = cell.limits.high;
    step.out.peak.row(z, y)[x] = cell.peak;
    step.out.mean.row(z, y)[x] = cell.mean;
}

} // namespace

template <class Voxel>
void launch(const LimitCells<Voxel>& step, cudaStream_t stream) {
    const Shape items = step.items.shape();
    const dim3 blocks(divideUp(items.x, cellsPerWarp), divideUp(items.y, rowsPerBlock), items.z);
    limitCells<<<blocks, dim3(warpLanes, rowsPerBlock), 0, stream>>>(step);
}

template void launch(const LimitCells<std::uint8_t>&, cudaStream_t);
template void launch(const LimitCells<std::uint16_t>&, cudaStream_t);
template void launch(const LimitCells<float>&, cudaStream_t);

} // namespace apr::cuda
