#include "engine/base/host_buffer.h"
#include "engine/compute/cpu/cpu_backend.h"
#include "engine/compute/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/compute/cpu/smoothing_kernels.cpp"
#include <hwy/foreach_target.h>

#include "engine/compute/cpu/brick_smoother-inl.h"

HWY_BEFORE_NAMESPACE();
namespace apr::cpu::HWY_NAMESPACE {
namespace {

/// The cells of the brick that have voxel plane `z` and the current segment's rows.
template <class Voxel>
HWY_NOINLINE HWY_FLATTEN void halvePlanes(const SmoothAndHalve<Voxel>& step, const BrickSmoother& smoother,
                                          Range columns, int z, int firstRow) {
    constexpr int cellsPerSegment = segmentLength / 2;
    const SmoothingRegion& region = step.region;
    const SlopeWeights weights = step.weights;
    const int segments = columns.size() / segmentLength;
    for (int y = firstRow; y < std::min(firstRow + segmentLength, region.y.length); y += 2) {
        std::array<const float*, 4> planes;
        for (int dz = 0; dz < 4; ++dz) {
            planes[dz] = smoother.smoothedRow(clampIndex(z + dz - 1, region.z.length), y - firstRow + 1);
        }
        float* gradient = step.gradient.row(z / 2, y / 2) + columns.begin / 2;
        float* mean = step.mean.row(z / 2, y / 2) + columns.begin / 2;
        for (std::ptrdiff_t segment = 0; segment < segments; ++segment) {
            __builtin_prefetch(gradient + segment * cellsPerSegment + 2 * step.gradient.rowStride, 1);
            __builtin_prefetch(mean + segment * cellsPerSegment + 2 * step.mean.rowStride, 1);
            APR_INDEPENDENT_ITERATIONS
            for (std::ptrdiff_t i = 0; i < cellsPerSegment; ++i) {
                const auto smoothed = [&](int dz, int dy, int dx) {
                    return planes[dz + 1][dy * BrickLayout::smoothedRowFloats + segment * segmentOutputs +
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
void smoothAndHalveBrick(const SmoothAndHalve<Voxel>& step, const BrickLayout& layout, const Brick& brick,
                         float* scratch, const Workers& workers) {
    const Range segment{brick.firstPlane, brick.firstPlane + segmentLength};
    const Range planes = segment.grown(1).clippedTo({0, step.region.z.length});
    BrickSmoother smoother(step.region, layout, brick, planes, scratch);
    for (int firstRow = brick.rows.begin; firstRow < brick.rows.end; firstRow += segmentLength) {
        workers.throwIfCancelled();
        smoother.beginSegment(step.voxels, firstRow);
        int nextPlane = planes.begin;
        for (int z = segment.begin; z < std::min(segment.end, planes.end); z += 2) {
            for (; nextPlane < std::min(z + 3, planes.end); ++nextPlane) {
                smoother.smoothPlane(nextPlane);
            }
            halvePlanes(step, smoother, brick.columns, z, firstRow);
        }
    }
}

template <class Voxel>
void copySmoothedBrick(const SmoothingRegion& region, const GridView<Voxel>& voxels, const Brick& brick,
                       float* scratch, const Box& box, float* out) {
    const Range planes = box.z.clippedTo({brick.firstPlane, brick.firstPlane + segmentLength});
    const Range columns = box.x.clippedTo(brick.columns);
    const BrickLayout layout(region);
    BrickSmoother smoother(region, layout, brick, planes, scratch);
    for (int firstRow = brick.rows.begin; firstRow < brick.rows.end; firstRow += segmentLength) {
        smoother.beginSegment(voxels, firstRow);
        const Range rows = box.y.clippedTo({firstRow, firstRow + segmentLength});
        for (int z = planes.begin; z < planes.end; ++z) {
            smoother.smoothPlane(z);
            for (int y = rows.begin; y < rows.end; ++y) {
                const float* row = smoother.smoothedRow(z, y - firstRow + 1);
                const std::int64_t outRow = std::int64_t{z - box.z.begin} * box.y.size() + y - box.y.begin;
                for (int x = columns.begin; x < columns.end; ++x) {
                    const int segment = (x - brick.columns.begin) / segmentLength;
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
    const BrickLayout layout(step.region);
    const auto scratchSlots = static_cast<int>(step.scratchBytes / (layout.totalFloats * sizeof(float)));
    const int threads = std::min(scratchSlots, Workers::count());
    const std::vector<Brick> bricks = cutIntoBricks(step.region, threads);
    workers.forEach(std::ssize(bricks), threads, [&](std::int64_t index, int worker) {
        float* scratch = reinterpret_cast<float*>(step.scratch) + worker * layout.totalFloats;
        HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(smoothAndHalveBrick<Voxel>)(step, layout, bricks[index], scratch,
                                                                      workers);
    });
}

template <class Voxel>
void smoothVoxels(const GridView<Voxel>& voxels, Shape shape, float smoothing, const Box& box, float* out,
                  const RunControl& control) {
    const SplineFilter spline = designSplineFilter(smoothing);
    const SmoothingRegion region{{shape.z, spline},
                                 {shape.y, spline},
                                 {shape.x, spline},
                                 SplineAxis::segmentsCovering(box.z),
                                 SplineAxis::segmentsCovering(box.y),
                                 SplineAxis::segmentsCovering(box.x)};
    const std::vector<Brick> bricks = cutIntoBricks(region, Workers::count());
    std::vector<HostBuffer> scratch(Workers::count());
    Workers(control.stop).forEach(std::ssize(bricks), Workers::count(), [&](std::int64_t index, int worker) {
        scratch[worker].reserve(BrickLayout(region).totalFloats * sizeof(float));
        HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(copySmoothedBrick<Voxel>)
        (region, voxels, bricks[index], scratch[worker].as<float>(), box, out);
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
