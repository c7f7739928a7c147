#include "engine/cuda/kernels.h"

namespace apr::cuda {
namespace {

constexpr int rowsPerBlock = 8;

template <class RowStep>
__device__ __forceinline__ auto itemsOfRow(const RowStep& step, int z, int y) {
    return step.row(z, y);
}

template <class Voxel>
__device__ __forceinline__ auto itemsOfRow(const SumVoxels<Voxel>& step, int z, int y) {
    struct alignas(summedCellSide * sizeof(Voxel)) Quad {
        Voxel voxels[summedCellSide];
    };
    return [&step, z = z * summedCellSide, y = y * summedCellSide](int cell) {
        const int x = cell * summedCellSide;
        const Shape shape = step.shape;
        CellSum<Voxel> columns[summedCellSide];
        const auto addRows = [&](int planes, int rows, const auto& addRow) {
#pragma unroll
            for (int dz = 0; dz < summedCellSide; ++dz) {
                const Voxel* first = step.voxels.row(z + dz, y) + x;
#pragma unroll
                for (int dy = 0; dy < summedCellSide; ++dy) {
                    if (dz < planes && dy < rows) {
                        addRow(first + dy * step.voxels.rowStride);
                    }
                }
            }
        };
        if (shape.x % summedCellSide == 0 && z + summedCellSide <= shape.z && y + summedCellSide <= shape.y) {
            addRows(summedCellSide, summedCellSide, [&](const Voxel* row) {
                const Quad quad = *reinterpret_cast<const Quad*>(row);
#pragma unroll
                for (int dx = 0; dx < summedCellSide; ++dx) {
                    columns[dx].add(quad.voxels[dx]);
                }
            });
        } else {
            addRows(shape.z - z, shape.y - y, [&](const Voxel* row) {
#pragma unroll
                for (int dx = 0; dx < summedCellSide; ++dx) {
                    if (x + dx < shape.x) {
                        columns[dx].add(row[dx]);
                    }
                }
            });
        }
#pragma unroll
        for (int dx = 1; dx < summedCellSide; ++dx) {
            columns[0].add(columns[dx]);
        }
        return columns[0];
    };
}

template <class ItemStep, int Count>
__global__ void __launch_bounds__(warpLanes* rowsPerBlock)
    computeItems(const APR_GRID_CONSTANT ItemStep step) {
    const Box& items = step.items;
    const int firstX = items.x.begin + static_cast<int>(blockIdx.x * Count * warpLanes + threadIdx.x);
    const int y = items.y.begin + static_cast<int>(blockIdx.y * rowsPerBlock + threadIdx.y);
    const int z = items.z.begin + static_cast<int>(blockIdx.z);
    if (y >= items.y.end || firstX >= items.x.end) {
        return;
    }
    const auto valueAt = itemsOfRow(step, z, y);
    auto* out = step.out.row(z, y);
    // All loads come before the first store, which might alias them.
    std::remove_pointer_t<decltype(out)> values[Count];
#pragma unroll
    for (int i = 0; i < Count; ++i) {
        const int x = firstX + i * warpLanes;
        values[i] = valueAt(x < items.x.end ? x : firstX);
    }
#pragma unroll
    for (int i = 0; i < Count; ++i) {
        if (const int x = firstX + i * warpLanes; x < items.x.end) {
            out[x] = values[i];
        }
    }
}

template <class ItemStep>
void launchItems(const ItemStep& step, cudaStream_t stream) {
    if constexpr (!HasOwnKernel<ItemStep>) {
        // Byte-sized items go several to a thread, which spreads the cost of finding the row.
        constexpr int count = sizeof(*step.out.data) == 1 ? 8 : 1;
        const Shape items = step.items.shape();
        const dim3 blocks(divideUp(items.x, count * warpLanes), divideUp(items.y, rowsPerBlock), items.z);
        computeItems<ItemStep, count><<<blocks, dim3(warpLanes, rowsPerBlock), 0, stream>>>(step);
    }
}

} // namespace

void launchItemStep(const Step& step, cudaStream_t stream) {
    step.visit([stream](const auto& specific) { launchItems(specific, stream); });
}

} // namespace apr::cuda
