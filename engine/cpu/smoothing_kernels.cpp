#include "engine/core/host_buffer.h"
#include "engine/cpu/kernels.h"
#include "engine/cpu/smoothed_voxels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/cpu/smoothing_kernels.cpp"
#include <hwy/foreach_target.h>

#include "engine/cpu/tile_smoother-inl.h"

HWY_BEFORE_NAMESPACE();
namespace apr::cpu::HWY_NAMESPACE {
namespace {

/// The cells of the tile that have voxel plane `z` and the current segment's rows.
template <class Voxel>
HWY_NOINLINE HWY_FLATTEN void halvePlanes(const SmoothAndHalve<Voxel>& step, const TileSmoother& smoother,
                                          Range columns, int z, int firstRow) {
    constexpr int cellsPerSegment = segmentLength / 2;
    const SmoothingBlock& block = step.block;
    const SlopeWeights weights = step.weights;
    const int segments = columns.size() / segmentLength;
    for (int y = firstRow; y < std::min(firstRow + segmentLength, block.y.length); y += 2) {
        std::array<const float*, 4> planes;
        for (int dz = 0; dz < 4; ++dz) {
            planes[dz] = smoother.smoothedRow(clampIndex(z + dz - 1, block.z.length), y - firstRow + 1);
        }
        float* gradient = step.gradient.row(z / 2, y / 2) + columns.begin / 2;
        float* mean = step.mean.row(z / 2, y / 2) + columns.begin / 2;
        for (std::ptrdiff_t segment = 0; segment < segments; ++segment) {
            __builtin_prefetch(gradient + segment * cellsPerSegment + 2 * step.gradient.rowStride, 1);
            __builtin_prefetch(mean + segment * cellsPerSegment + 2 * step.mean.rowStride, 1);
            APR_INDEPENDENT_ITERATIONS
            for (std::ptrdiff_t i = 0; i < cellsPerSegment; ++i) {
                const auto smoothed = [&](int dz, int dy, int dx) {
                    return planes[dz + 1][dy * TileLayout::smoothedRowFloats + segment * segmentOutputs +
                                          columnOfOutput(dx + 1) + i];
                };
                const HalvedCell cell = halveCell<Voxel>(smoothed, weights);
                gradient[segment * cellsPerSegment + i] = cell.gradient;
                mean[segment * cellsPerSegment + i] = cell.mean;
            }
        }
    }
}

} // namespace

template <class Voxel>
void smoothAndHalveTile(const SmoothAndHalve<Voxel>& step, const TileLayout& layout, const Tile& tile,
                        float* scratch, const Workers& workers) {
    const Range segment{tile.firstPlane, tile.firstPlane + segmentLength};
    const Range planes = segment.grown(1).clippedTo({0, step.block.z.length});
    TileSmoother smoother(step.block, layout, tile, planes, scratch);
    for (int firstRow = tile.rows.begin; firstRow < tile.rows.end; firstRow += segmentLength) {
        workers.throwIfCancelled();
        smoother.beginSegment(step.voxels, firstRow);
        int nextPlane = planes.begin;
        for (int z = segment.begin; z < std::min(segment.end, planes.end); z += 2) {
            for (; nextPlane < std::min(z + 3, planes.end); ++nextPlane) {
                smoother.smoothPlane(nextPlane);
            }
            halvePlanes(step, smoother, tile.columns, z, firstRow);
        }
    }
}

template <class Voxel>
void copySmoothedTile(const SmoothingBlock& block, const GridView<Voxel>& voxels, const Tile& tile,
                      float* scratch, const Box& box, float* out) {
    const Range planes = box.z.clippedTo({tile.firstPlane, tile.firstPlane + segmentLength});
    const Range columns = box.x.clippedTo(tile.columns);
    const TileLayout layout(block);
    TileSmoother smoother(block, layout, tile, planes, scratch);
    for (int firstRow = tile.rows.begin; firstRow < tile.rows.end; firstRow += segmentLength) {
        smoother.beginSegment(voxels, firstRow);
        const Range rows = box.y.clippedTo({firstRow, firstRow + segmentLength});
        for (int z = planes.begin; z < planes.end; ++z) {
            smoother.smoothPlane(z);
            for (int y = rows.begin; y < rows.end; ++y) {
                const float* row = smoother.smoothedRow(z, y - firstRow + 1);
                const std::int64_t outRow = std::int64_t{z - box.z.begin} * box.y.size() + y - box.y.begin;
                for (int x = columns.begin; x < columns.end; ++x) {
                    const int segment = (x - tile.columns.begin) / segmentLength;
                    out[outRow * box.x.size() + x - box.x.begin] =
                        row[segment * segmentOutputs + columnOfOutput(x % segmentLength + 1)] /
                        smoothingScale<Voxel>;
                }
            }
        }
    }
}

} // namespace apr::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace apr::cpu {

template <class Voxel>
void runStep(const SmoothAndHalve<Voxel>& step, const Workers& workers) {
    const TileLayout layout(step.block);
    const auto scratchSlots = static_cast<int>(step.scratchBytes / (layout.totalFloats * sizeof(float)));
    const int threads = std::min(scratchSlots, Workers::count());
    const std::vector<Tile> tiles = cutIntoTiles(step.block, threads);
    workers.forEach(std::ssize(tiles), threads, [&](std::int64_t index, int worker) {
        float* scratch = reinterpret_cast<float*>(step.scratch) + worker * layout.totalFloats;
        HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(smoothAndHalveTile<Voxel>)(step, layout, tiles[index], scratch,
                                                                     workers);
    });
}

template <class Voxel>
void smoothVoxels(const GridView<Voxel>& voxels, Shape shape, float smoothing, const Box& box, float* out,
                  const RunControl& control) {
    const SplineFilter spline = designSplineFilter(smoothing);
    const SmoothingBlock block{{shape.z, spline},
                               {shape.y, spline},
                               {shape.x, spline},
                               SplineAxis::segmentsCovering(box.z),
                               SplineAxis::segmentsCovering(box.y)};
    std::vector<Tile> tiles = cutIntoTiles(block, Workers::count());
    for (Tile& tile : tiles) {
        tile.columns = tile.columns.clippedTo(SplineAxis::segmentsCovering(box.x));
    }
    std::erase_if(tiles, [](const Tile& tile) { return tile.columns.empty(); });
    std::vector<HostBuffer> scratch(Workers::count());
    Workers(control.stop).forEach(std::ssize(tiles), Workers::count(), [&](std::int64_t index, int worker) {
        scratch[worker].reserve(TileLayout(block).totalFloats * sizeof(float));
        HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(copySmoothedTile<Voxel>)
        (block, voxels, tiles[index], scratch[worker].as<float>(), box, out);
    });
}

template void runStep(const SmoothAndHalve<std::uint8_t>&, const Workers&);
template void runStep(const SmoothAndHalve<std::uint16_t>&, const Workers&);
template void runStep(const SmoothAndHalve<float>&, const Workers&);
template void smoothVoxels(const GridView<std::uint8_t>&, Shape, float, const Box&, float*,
                           const RunControl&);
template void smoothVoxels(const GridView<std::uint16_t>&, Shape, float, const Box&, float*,
                           const RunControl&);
template void smoothVoxels(const GridView<float>&, Shape, float, const Box&, float*, const RunControl&);

} // namespace apr::cpu
#endif
