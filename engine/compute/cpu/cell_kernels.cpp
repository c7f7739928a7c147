#include "engine/compute/cpu/kernels.h"

#include <array>
#include <numeric>
#include <span>
#include <utility>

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

/// Runs `task(first row, end row)` on stretches of rows.
template <class Task>
void forEachRows(const CellRows& rows, std::int64_t first, std::int64_t end, const Workers& workers,
                 const Task& task) {
    const std::int64_t rowsPerTask = divideUp(16 * bytesPerTask, rows.box.x.end + 64);
    workers.forEach(divideUp(end - first, rowsPerTask), Workers::count(), [&](std::int64_t index, int) {
        task(first + index * rowsPerTask, std::min(end, first + (index + 1) * rowsPerTask));
    });
}

HWY_FLATTEN void countRows(const CountCells& step, std::int64_t first, std::int64_t end) {
    const int words = wordsInRow(step.rows.box.x.end);
    for (std::int64_t row = first; row < end; ++row) {
        const auto cellsOfWord = step.rows.cellsOf(step.rows.planeOf(row), step.rows.rowOf(row));
        std::uint64_t count = 0;
        for (int word = 0; word < words; ++word) {
            count += countCells(cellsOfWord(word));
        }
        step.counts[row] = count;
    }
}

void run(const CountCells& step, const Workers& workers) {
    forEachRows(step.rows, 0, step.rows.rowCount(), workers,
                [&](std::int64_t first, std::int64_t end) { countRows(step, first, end); });
}

void run(const AccumulateCounts& step, const Workers& /*workers*/) {
    std::inclusive_scan(step.counts, step.counts + step.size, step.counts);
}

/// listColumns() without its branches. It may write a whole word's columns.
HWY_INLINE std::uint16_t* listAllAtOnce(CellWord cells, int word, std::uint16_t* out) {
#if HWY_TARGET <= HWY_AVX2
    namespace hn = hwy::HWY_NAMESPACE;
    const hn::ScalableTag<std::uint32_t> wide;
    const hn::Rebind<std::uint16_t, decltype(wide)> narrow;
    constexpr int lanes = hn::MaxLanes(wide);
    for (int first = 0; first < cellsPerWord; first += lanes) {
        const std::uint64_t bits = cells >> first & ((1U << lanes) - 1);
        const auto listed = hn::CompressBits(hn::Iota(wide, word * cellsPerWord + first),
                                             reinterpret_cast<const std::uint8_t*>(&bits));
        hn::StoreU(hn::TruncateTo(narrow, listed), narrow, out);
        out += std::popcount(bits);
    }
    return out;
#else
    return listColumns(cells, word, out);
#endif
}

/// Lists a row's columns, and starts fetching the voxels that their values will need. What lies between `end`
/// and `roomEnd` may be overwritten.
template <class Voxel>
void listRow(const WriteCells<Voxel>& step, int z, int y, std::uint16_t* columns, const std::uint16_t* end,
             const std::uint16_t* roomEnd) {
    const CellValues<Voxel>& source = step.source;
    const int side = source.cellSide < summedCellSide ? source.cellSide : 0;
    std::array<const Voxel*, 4> voxelRows{};
    for (int i = 0; i < side * side; ++i) {
        voxelRows[i] = source.voxels.row(clampIndex(z * side + i / 2, source.shape.z),
                                         clampIndex(y * side + i % 2, source.shape.y));
    }
    const auto cellsOfWord = step.rows.cellsOf(z, y);
    // Where most words have cells, skipping the others would be mispredicted.
    const bool isDense = end - columns > step.rows.box.x.end / 8;
    for (int word = 0; columns < end; ++word) {
        if (const CellWord cells = cellsOfWord(word); isDense || cells != 0) {
            columns = roomEnd - columns >= cellsPerWord ? listAllAtOnce(cells, word, columns)
                                                        : listColumns(cells, word, columns);
            for (int i = 0; i < side * side; ++i) {
                const Voxel* first = voxelRows[i] + word * cellsPerWord * side;
                __builtin_prefetch(first);
                __builtin_prefetch(first + cellsPerWord * side - 1);
            }
        }
    }
}

/// Quantizes the particles of one voxel in place, in a loop that vectorises.
template <class Voxel, class Value>
void quantizeVoxels(const CellValues<Voxel> source, std::span<Value> values) {
    APR_INDEPENDENT_ITERATIONS
    for (Value& value : values) {
        value = static_cast<Value>(source.quantized(value));
    }
}

/// For integers under a rule that is not plain. The totals come first, so that its roots and divisions
/// vectorise.
template <class Voxel>
void writeCellsOfEight(const WriteCells<Voxel>& step, int z, int y, std::uint64_t first, std::uint64_t end) {
    constexpr int atOnce = 256;
    const CellValues<Voxel>& source = step.source;
    const auto sumAt = source.sumsOfEight(z, y);
    std::array<int, atOnce> totals;
    std::array<float, atOnce> values;
    for (; first < end; first += atOnce) {
        const auto count = static_cast<int>(std::min<std::uint64_t>(atOnce, end - first));
        const std::uint16_t* columns = step.columns + first;
        for (int i = 0; i < count; ++i) {
            totals[i] = static_cast<int>(sumAt(columns[i]).total);
        }
        for (int i = 0; i < count; ++i) {
            const CellSum<Voxel> sum{static_cast<std::uint32_t>(totals[i]), 8};
            values[i] = sum.value(source.rule, voxelsInCell(source.shape, 2, z, y, columns[i]));
        }
        for (int i = 0; i < count; ++i) {
            step.storeValue(first + i, values[i]);
        }
    }
}

template <class Voxel>
HWY_FLATTEN void writeRows(const WriteCells<Voxel>& step, std::int64_t first, std::int64_t end) {
    constexpr int rowsAhead = 8;
    const auto withCells = [&](std::int64_t row, const auto& use) {
        if (row >= first && row < end && step.rowStarts[row] < step.rowStarts[row + 1]) {
            use(step.rows.planeOf(row), step.rows.rowOf(row), step.rowStarts[row] - step.firstCell,
                step.rowStarts[row + 1] - step.firstCell);
        }
    };
    std::uint16_t* const columns = step.columns;
    // A copy, which the stores cannot alias.
    WriteCells<Voxel> writer = step;
    const bool quantizesLast = step.source.cellSide == 1 && step.source.rule.quantize > 0;
    writer.source.rule.quantize = quantizesLast ? 0 : step.source.rule.quantize;
    for (std::int64_t row = first; row < end + rowsAhead; ++row) {
        withCells(row, [&](int z, int y, std::uint64_t firstCell, std::uint64_t endCell) {
            listRow(step, z, y, columns + firstCell, columns + endCell,
                    columns + (step.rowStarts[end] - step.firstCell));
        });
        withCells(row - rowsAhead, [&](int z, int y, std::uint64_t firstCell, std::uint64_t endCell) {
            if constexpr (std::is_integral_v<Voxel>) {
                if (writer.source.cellSide == 2 && !writer.source.rule.isPlain()) {
                    writeCellsOfEight(writer, z, y, firstCell, endCell);
                    return;
                }
            }
            writer.source.withRow(z, y, [&](const auto& valueAt) {
                for (std::uint64_t cell = firstCell; cell < endCell; ++cell) {
                    writer.storeValue(cell, valueAt(columns[cell]));
                }
            });
        });
    }
    const std::uint64_t firstCell = step.rowStarts[first] - step.firstCell;
    const std::size_t count = quantizesLast ? step.rowStarts[end] - step.rowStarts[first] : 0;
    if (step.source.rule.keepsFractions) {
        quantizeVoxels(step.source, std::span(reinterpret_cast<float*>(step.values) + firstCell, count));
    } else {
        quantizeVoxels(step.source, std::span(reinterpret_cast<Voxel*>(step.values) + firstCell, count));
    }
}

template <class Voxel>
void run(const WriteCells<Voxel>& step, const Workers& workers) {
    forEachRows(step.rows, step.firstRow, step.endRow, workers,
                [&](std::int64_t first, std::int64_t end) { writeRows(step, first, end); });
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
