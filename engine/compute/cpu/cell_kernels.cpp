#include "engine/compute/cpu/kernels.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/compute/cpu/cell_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace apr::cpu::HWY_NAMESPACE {
namespace {

constexpr int bytesPerTask = 1 << 15;
constexpr int summedStretch = 1024;

template <class RowStep>
HWY_FLATTEN void fillPart(const RowStep& step, const Box& part) {
    const Range columns = part.x;
    for (int z = part.z.begin; z < part.z.end; ++z) {
        for (int y = part.y.begin; y < part.y.end; ++y) {
            const auto valueAt = step.row(z, y);
            auto* out = step.out.row(z, y);
            APR_INDEPENDENT_ITERATIONS
            for (int x = columns.begin; x < columns.end; ++x) {
                out[x] = valueAt(x);
            }
        }
    }
}

/// Sums a stretch of columns side by side, and then the cells from them.
template <class Voxel>
HWY_FLATTEN void sumStretch(const SumVoxels<Voxel>& step, int z, int y, Range columns) {
    constexpr bool isFloat = std::is_floating_point_v<Voxel>;
    // Narrow totals vectorise better, and 16 voxels fit.
    using ColumnTotal = std::conditional_t<isFloat, double, std::uint32_t>;
    const Range planes = Range{z * summedCellSide, (z + 1) * summedCellSide}.clippedTo({0, step.shape.z});
    const Range rows = Range{y * summedCellSide, (y + 1) * summedCellSide}.clippedTo({0, step.shape.y});
    const int width = columns.size();
    const std::int64_t rowStride = step.voxels.rowStride;
    std::array<ColumnTotal, summedStretch> totals;
    std::array<std::uint32_t, summedStretch> counts;
    std::fill_n(totals.begin(), roundUp(width, summedCellSide), 0);
    std::fill_n(counts.begin(), width, isFloat ? 0 : planes.size() * rows.size());
    std::fill(counts.begin() + width, counts.begin() + roundUp(width, summedCellSide), 0);
    for (int plane = planes.begin; plane < planes.end; ++plane) {
        const Voxel* row = step.voxels.row(plane, rows.begin) + columns.begin;
        // The next cells' rows; so many short streams defeat the processor's own prefetching.
        for (int i = summedCellSide; i < 2 * summedCellSide; ++i) {
            for (int x = 0; x < width; x += 64 / sizeof(Voxel)) {
                __builtin_prefetch(row + i * rowStride + x, 0, 2);
            }
        }
        const auto addRows = [&](const Voxel* first, int rowCount) {
            for (int x = 0; x < width; ++x) {
                ColumnTotal total = totals[x];
                for (int i = 0; i < rowCount; ++i) {
                    CellSum<Voxel> voxel;
                    voxel.add(first[i * rowStride + x]);
                    total += static_cast<ColumnTotal>(voxel.total);
                    counts[x] += isFloat ? static_cast<std::uint32_t>(voxel.count) : 0;
                }
                totals[x] = total;
            }
        };
        if (rows.size() == summedCellSide) {
            addRows(row, summedCellSide);
        } else {
            addRows(row, rows.size());
        }
    }
    CellSum<Voxel>* out = step.out.row(z, y) + columns.begin / summedCellSide;
    for (int x = 0; x < width; x += summedCellSide) {
        *out++ = {totals[x] + totals[x + 1] + totals[x + 2] + totals[x + 3],
                  counts[x] + counts[x + 1] + counts[x + 2] + counts[x + 3]};
    }
}

template <class Voxel>
void fillPart(const SumVoxels<Voxel>& step, const Box& part) {
    for (int z = part.z.begin; z < part.z.end; ++z) {
        for (int y = part.y.begin; y < part.y.end; ++y) {
            for (int x = 0; x < step.shape.x; x += summedStretch) {
                sumStretch(step, z, y, Range{x, x + summedStretch}.clippedTo({0, step.shape.x}));
            }
        }
    }
}

template <class ItemStep>
void run(const ItemStep& step, const Workers& workers) {
    workers.forEachPart(step.items, bytesPerTask / sizeof(*step.out.data), 1,
                        [&](const Box& part) { fillPart(step, part); });
}

} // namespace

void runCellStepOnTarget(const Step& step, const Workers& workers) {
    step.visit([&]<class Specific>(const Specific& specific) {
        if constexpr (!requires { runStep(specific, workers); }) {
            run(specific, workers);
        }
    });
}

} // namespace apr::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace apr::cpu {

HWY_EXPORT(runCellStepOnTarget);

void runCellStep(const Step& step, const Workers& workers) {
    HWY_DYNAMIC_DISPATCH(runCellStepOnTarget)(step, workers);
}

} // namespace apr::cpu
#endif
