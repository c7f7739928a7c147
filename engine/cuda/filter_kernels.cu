#include "engine/cuda/kernels.h"

// A thread walks down the rows of a few planes. It filters along z as it loads, along y in its registers,
// and along x with the other lanes of its warp, of which the outer ones only lend their values.

namespace apr::cuda {
namespace {

constexpr int planesPerThread = 4;
constexpr int rowsPerThread = 32;
constexpr int warpsPerBlock = 4;

template <CellFilter Filter, int Radius, class Tap>
__device__ __forceinline__ float filterAlong(const FilterAxis& axis, float weight, const Tap& tap) {
    return axis.filters ? combineTaps<Filter, Radius>(tap, weight) : tap(Radius);
}

/// Blocks: columns, planes, rows.
template <CellFilter Filter, int Radius>
__global__ void __launch_bounds__(warpsPerBlock* warpLanes) filterCells(const FilterCells step) {
    constexpr int taps = 2 * Radius + 1;
    constexpr int loadedPlanes = planesPerThread + 2 * Radius;
    const Box& items = step.items;
    const int lane = static_cast<int>(threadIdx.x);
    const int warp = static_cast<int>(blockIdx.x * warpsPerBlock + threadIdx.y);
    const int x = items.x.begin + warp * (warpLanes - 2 * Radius) + lane - Radius;
    const int firstZ = items.z.begin + static_cast<int>(blockIdx.y) * planesPerThread;
    const int firstY = items.y.begin + static_cast<int>(blockIdx.z) * rowsPerThread;
    if (x - lane + Radius >= items.x.end) {
        return;
    }
    const bool writes = lane >= Radius && lane < warpLanes - Radius && x < items.x.end;
    const float weightX = step.x.boxWeight(x, Radius);
    const int column = step.x.sourceIndex<Filter>(x);

    const float* planes[loadedPlanes];
#pragma unroll
    for (int i = 0; i < loadedPlanes; ++i) {
        const int z = firstZ - Radius + i;
        const bool exists = step.z.extent.contains(z) && z < items.z.end + Radius;
        planes[i] = exists ? step.source.row(step.z.sourceIndex<Filter>(z), step.source.firstRow) : nullptr;
    }
    float* outPlanes[planesPerThread];
    float weightsZ[planesPerThread];
#pragma unroll
    for (int i = 0; i < planesPerThread; ++i) {
        outPlanes[i] = step.out.row(firstZ + i, step.out.firstRow);
        weightsZ[i] = step.z.boxWeight(firstZ + i, Radius);
    }
    const auto sourceOffset = [&](int y) {
        return (step.y.sourceIndex<Filter>(y) - step.source.firstRow) *
                   static_cast<int>(step.source.rowStride) +
               column;
    };

    float window[planesPerThread][taps] = {};
    for (int y = firstY - 2 * Radius; y < smaller(firstY + rowsPerThread, items.y.end); ++y) {
        const bool loads = step.y.extent.contains(y + Radius) && step.x.extent.contains(x);
        const int offset = sourceOffset(y + Radius);
        float loaded[loadedPlanes];
#pragma unroll
        for (int i = 0; i < loadedPlanes; ++i) {
            loaded[i] = loads && planes[i] != nullptr ? __ldg(planes[i] + offset) : 0.0F;
        }
        const float weightY = step.y.boxWeight(y, Radius);
#pragma unroll
        for (int p = 0; p < planesPerThread; ++p) {
#pragma unroll
            for (int i = 1; i < taps; ++i) {
                window[p][i - 1] = window[p][i];
            }
            window[p][taps - 1] =
                filterAlong<Filter, Radius>(step.z, weightsZ[p], [&](int i) { return loaded[p + i]; });
        }
        if (y < firstY) {
            continue;
        }
        const int outOffset = (y - step.out.firstRow) * static_cast<int>(step.out.rowStride) + x;
#pragma unroll
        for (int p = 0; p < planesPerThread; ++p) {
            const float own =
                filterAlong<Filter, Radius>(step.y, weightY, [&](int i) { return window[p][i]; });
            const float filtered = filterAlong<Filter, Radius>(step.x, weightX, [&](int i) {
                return i == Radius ? own : __shfl_sync(wholeWarp, own, lane + i - Radius);
            });
            if (writes && firstZ + p < items.z.end) {
                const float centre =
                    Filter == CellFilter::Deviation ? __ldg(planes[p + Radius] + sourceOffset(y)) : 0;
                outPlanes[p][outOffset] = finishFilter<Filter>(filtered, centre, step.gain);
            }
        }
    }
}

} // namespace

void launch(const FilterCells& step, cudaStream_t stream) {
    const Shape items = step.items.shape();
    visitCellFilter(step.filter, step.radius, [&]<CellFilter Filter, int Radius>() {
        const dim3 blocks(divideUp(items.x, warpsPerBlock * (warpLanes - 2 * Radius)),
                          divideUp(items.z, planesPerThread), divideUp(items.y, rowsPerThread));
        filterCells<Filter, Radius><<<blocks, dim3(warpLanes, warpsPerBlock), 0, stream>>>(step);
    });
}

} // namespace apr::cuda
