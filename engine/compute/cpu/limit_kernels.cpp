#include "engine/compute/cpu/kernels.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/compute/cpu/limit_kernels.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Both kernels work along z and y for a stretch of columns side by side, and then along x.
HWY_BEFORE_NAMESPACE();
namespace apr::cpu::HWY_NAMESPACE {
namespace {

constexpr int stretchCells = 256;
constexpr int mostCachedCells = 1 << 21;

/// The members of VoxelColumn in arrays of their own, so that loops over them vectorise.
struct ColumnStretch {
    static constexpr int size = 2 * stretchCells + 2;

    float fine[4][size];
    float highest[size];
    float lowest[size];
    float sum[size];
    int kinds[size];

    HWY_INLINE void set(std::ptrdiff_t i, const VoxelColumn& column) {
        fine[0][i] = column.fine[0];
        fine[1][i] = column.fine[1];
        fine[2][i] = column.fine[2];
        fine[3][i] = column.fine[3];
        highest[i] = column.highest;
        lowest[i] = column.lowest;
        sum[i] = column.sum;
        kinds[i] = column.kinds;
    }
    [[nodiscard]] HWY_INLINE VoxelColumn get(std::ptrdiff_t i) const {
        return {{fine[0][i], fine[1][i], fine[2][i], fine[3][i]}, highest[i], lowest[i], sum[i], kinds[i]};
    }
};

template <class Voxel>
HWY_FLATTEN void limitStretch(const LimitCells<Voxel>& step, int z, int y, Range cells) {
    const int width = step.shape.x;
    const auto columnAt = step.columnsOf(z, y);
    ColumnStretch columns;
    const std::ptrdiff_t origin = 2 * cells.begin - 1;
    const Range inside = Range{2 * cells.begin, 2 * cells.end}.clippedTo({0, width});
    APR_INDEPENDENT_ITERATIONS
    for (std::ptrdiff_t x = inside.begin; x < inside.end; ++x) {
        columns.set(x - origin, columnAt(x));
    }
    APR_UNROLL_BY(1)
    for (const int x : {inside.begin - 1, inside.end, 2 * cells.end}) {
        columns.set(x - origin, columnAt(mirrorIndex(x, width)));
    }

    // The next row of cells adds two rows of two planes. So many short streams defeat the processor's own
    // prefetching.
    for (int i = 0; i < 4; ++i) {
        const Voxel* row = step.voxels.row(std::min(2 * z + 1 + i / 2, step.shape.z - 1), 2 * y + 3 + i % 2);
        SoloTeam::prefetch(row + inside.begin, inside.size());
    }

    const GuardRule rule = step.rule;
    alignas(64) std::array<std::array<float, stretchCells>, 4> found;
    const auto limitCell = [&](std::ptrdiff_t x, bool hasSecond) {
        const std::ptrdiff_t i = x - cells.begin;
        const auto column = [&](int tap) { return columns.get(2 * i + tap); };
        const FineLimits cell = rule.fineLimits<Voxel>(column, hasSecond, z, y, static_cast<int>(x));
        found[0][i] = cell.limits.low;
        found[1][i] = cell.limits.high;
        found[2][i] = cell.peak;
        found[3][i] = cell.mean;
    };
    const int wholeEnd = inside.end / 2;
    APR_INDEPENDENT_ITERATIONS
    for (int x = cells.begin; x < wholeEnd; ++x) {
        limitCell(x, true);
    }
    if (wholeEnd < cells.end) {
        limitCell(wholeEnd, false);
    }
    // Grids that no cache holds are written past it, which spares the memory reading them first.
    const bool streams = step.items.shape().count() > mostCachedCells;
    const hwy::HWY_NAMESPACE::ScalableTag<float> tag;
    for (int member = 0;
         const GridView<float>* grid : {&step.out.low, &step.out.high, &step.out.peak, &step.out.mean}) {
        const float* from = found[member++].data();
        // The rows of these grids are aligned and padded to whole vectors.
        float* out = grid->row(z, y) + cells.begin;
        for (int i = 0; i < cells.size(); i += static_cast<int>(Lanes(tag))) {
            streams ? Stream(Load(tag, from + i), tag, out + i) : Store(Load(tag, from + i), tag, out + i);
        }
    }
}

HWY_FLATTEN void limitStretch(const HalveLimits<CellLimits>& step, int z, int y, Range cells) {
    const auto columnAt = step.columnsOf(z, y);
    std::array<float, 2 * stretchCells> low;
    std::array<float, 2 * stretchCells> high;
    std::array<float, 2 * stretchCells> mean;
    const int first = 2 * cells.begin;
    const int count = std::min(2 * cells.end, divideUp(step.voxels.x, 2)) - first;
    APR_INDEPENDENT_ITERATIONS
    for (int i = 0; i < count; ++i) {
        const LimitedMean column = columnAt(first + i);
        low[i] = column.limits.low;
        high[i] = column.limits.high;
        mean[i] = column.mean;
    }
    const auto merged = [&](std::ptrdiff_t i) { return LimitedMean{{low[i], high[i]}, mean[i]}; };
    LimitedMean* const out = step.out.row(z, y) + cells.begin;
    const std::ptrdiff_t last = cells.size() - 1;
    APR_INDEPENDENT_ITERATIONS
    for (std::ptrdiff_t i = 0; i < last; ++i) {
        const LimitedMean cell = merged(2 * i).merged(merged(2 * i + 1), 0.5F);
        out[i].limits.low = cell.limits.low;
        out[i].limits.high = cell.limits.high;
        out[i].mean = cell.mean;
    }
    out[last] = step.mergeColumns([&](int x) { return merged(x - first); }, cells.end - 1);
}

template <class LimitStep>
void limitPart(const LimitStep& step, const Box& part) {
    for (int z = part.z.begin; z < part.z.end; ++z) {
        for (int y = part.y.begin; y < part.y.end; ++y) {
            for (int x = 0; x < part.x.end; x += stretchCells) {
                limitStretch(step, z, y, Range{x, x + stretchCells}.clippedTo(part.x));
            }
        }
    }
    hwy::FlushStream();
}

} // namespace
} // namespace apr::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace apr::cpu {
namespace {

template <class LimitStep>
void runLimitStep(const LimitStep& step, const Workers& workers) {
    constexpr int cellsPerTask = 1 << 14;
    constexpr int minRows = 8;
    workers.forEachPart(step.items, cellsPerTask, minRows, [&](const Box& part) {
        HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(limitPart<LimitStep>)(step, part);
    });
}

} // namespace

template <class Voxel>
void runStep(const LimitCells<Voxel>& step, const Workers& workers) {
    runLimitStep(step, workers);
}

void runStep(const HalveLimits<CellLimits>& step, const Workers& workers) {
    runLimitStep(step, workers);
}

template void runStep(const LimitCells<std::uint8_t>&, const Workers&);
template void runStep(const LimitCells<std::uint16_t>&, const Workers&);
template void runStep(const LimitCells<float>&, const Workers&);

} // namespace apr::cpu
#endif
