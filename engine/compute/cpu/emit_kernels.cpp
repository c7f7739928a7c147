#include "engine/compute/cpu/kernels.h"

#include <array>
#include <numeric>
#include <span>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/compute/cpu/emit_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace apr::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int stretchWords = 32;
constexpr int stretchCells = stretchWords * cellsPerWord;

/// Calls `use(first word, the cells of some words, their number)` along a row.
template <class Use>
void forEachStretch(const CellRows& rows, int z, int y, const Use& use) {
    const CellWord* split = rows.splitOf(z, y);
    const auto particlesAmong = rows.particlesOf(z, y);
    const int words = wordsInRow(rows.box.x.end);
    std::array<CellWord, stretchWords> cells;
    for (int first = 0; first < words; first += stretchWords) {
        const int count = std::min(stretchWords, words - first);
        // As cellsOf() does, in loops that vectorise.
        cells.fill(0);
        if (split != nullptr) {
            forEachIndex(SoloTeam(), count, [&](std::ptrdiff_t i) { cells[i] = split[first + i]; });
        }
        if (rows.kind == CellKind::Particle) {
            forEachIndex(SoloTeam(), count, [&](int i) { cells[i] = particlesAmong(first + i, cells[i]); });
        }
        use(first, cells.data(), count);
    }
}

HWY_FLATTEN void countRows(const CountCells& step, std::int64_t first, std::int64_t end) {
    for (std::int64_t row = first; row < end; ++row) {
        int total = 0;
        forEachStretch(step.rows, step.rows.planeOf(row), step.rows.rowOf(row),
                       [&](int, const CellWord* cells, int words) {
                           for (int i = 0; i < words; ++i) {
                               total += countCells(cells[i]);
                           }
                       });
        step.counts[row] = total;
    }
}

/// The rows of voxels beneath a row of cells of side 1 or 2.
template <int Side, class Voxel>
std::array<const Voxel*, std::size_t{Side} * Side> voxelRowsOf(const CellValues<Voxel>& source, int z,
                                                               int y) {
    std::array<const Voxel*, std::size_t{Side} * Side> rows;
    for (int i = 0; i < Side * Side; ++i) {
        rows[i] = source.voxels.row(clampIndex(z * Side + i / 2, source.shape.z),
                                    clampIndex(y * Side + i % 2, source.shape.y));
    }
    return rows;
}

/// Sets `count` items, in a loop that vectorises.
template <class Item, class ItemAt>
void storeAll(Item* out, int count, const ItemAt& itemAt) {
    forEachIndex(SoloTeam(), count, [&](std::ptrdiff_t i) { out[i] = static_cast<Item>(itemAt(i)); });
}

template <class Voxel, class ValueAt>
void storeValues(const WriteCells<Voxel>& step, std::uint64_t first, int count, const ValueAt& valueAt) {
    step.source.rule.keepsFractions ? storeAll(reinterpret_cast<float*>(step.values) + first, count, valueAt)
                                    : storeAll(reinterpret_cast<Voxel*>(step.values) + first, count, valueAt);
}

/// Fetches the sums first, so that the roots and divisions of a rule that is not plain vectorise.
template <class Voxel>
void quantizeSums(const WriteCells<Voxel>& step, int z, int y, std::uint64_t first, int count) {
    constexpr int atOnce = 256;
    const CellValues<Voxel> source = step.source;
    const CellSum<Voxel>* row = source.sums.row(z, y);
    std::array<typename CellSum<Voxel>::Total, atOnce> totals;
    std::array<std::uint64_t, atOnce> counts;
    std::array<int, atOnce> columns;
    for (int done = 0; done < count; done += atOnce) {
        const int taken = std::min(atOnce, count - done);
        for (int i = 0; i < taken; ++i) {
            columns[i] = step.columns[first + done + i];
            totals[i] = row[columns[i]].total;
            counts[i] = row[columns[i]].count;
        }
        source.withSums(
            z, y, [&](int i) { return CellSum<Voxel>{totals[i], counts[i]}; },
            [&](int i) { return columns[i]; },
            [&](const auto& valueAt) { storeValues(step, first + done, taken, valueAt); });
    }
}

/// Looks up each cell's value, some rows after it has asked for the voxels.
template <class Voxel>
HWY_FLATTEN void writeSparseRows(const WriteCells<Voxel> step, std::int64_t first, std::int64_t end) {
    constexpr int rowsAhead = 8;
    const auto withCells = [&](std::int64_t row, const auto& use) {
        if (row >= first && row < end && step.rowStarts[row] < step.rowStarts[row + 1]) {
            use(step.rows.planeOf(row), step.rows.rowOf(row), step.rowStarts[row] - step.firstCell,
                step.rowStarts[row + 1] - step.firstCell);
        }
    };
    const int side = step.source.cellSide;
    const auto listRow = [&](int z, int y, std::uint64_t firstCell, std::uint64_t) {
        const auto ofOne = voxelRowsOf<1>(step.source, z, y);
        const auto ofTwo = voxelRowsOf<2>(step.source, z, y);
        const auto voxelRows = side == 1 ? std::span<const Voxel* const>(ofOne)
                                         : std::span(ofTwo).first(side == 2 ? ofTwo.size() : 0);
        std::uint16_t* columns = step.columns + firstCell;
        forEachStretch(step.rows, z, y, [&](int firstWord, const CellWord* cells, int words) {
            for (int word = firstWord; word < firstWord + words; ++word) {
                if (cells[word - firstWord] != 0) {
                    columns = listColumns(cells[word - firstWord], word, columns);
                    for (const Voxel* row : voxelRows) {
                        __builtin_prefetch(row + word * cellsPerWord * side);
                        __builtin_prefetch(row + (word + 1) * cellsPerWord * side - 1);
                    }
                }
            }
        });
    };
    for (std::int64_t row = first; row < end + rowsAhead; ++row) {
        withCells(row, listRow);
        withCells(row - rowsAhead, [&](int z, int y, std::uint64_t firstCell, std::uint64_t endCell) {
            const CellValues<Voxel> source = step.source;
            const std::uint16_t* columns = step.columns + firstCell;
            const auto count = static_cast<int>(endCell - firstCell);
            if (std::is_integral_v<Voxel> && side >= summedCellSide && !source.rule.isPlain()) {
                quantizeSums(step, z, y, firstCell, count);
                return;
            }
            source.withRow(z, y, [&](const auto& valueAt) {
                for (int i = 0; i < count; ++i) {
                    step.storeValue(firstCell + i, valueAt(columns[i]));
                }
            });
        });
    }
}

/// Takes the totals of all cells in a row, and then keeps those that are listed. That has no branches, and
/// reads the voxels as they lie.
template <class Voxel, int Side>
class DenseRowWriter {
public:
    explicit DenseRowWriter(const WriteCells<Voxel>& step) : m_step(step) {}

    HWY_FLATTEN void write(std::int64_t first, std::int64_t end) {
        for (std::int64_t row = first; row < end; ++row) {
            const int z = m_step.rows.planeOf(row);
            const int y = m_step.rows.rowOf(row);
            const auto voxelRows = voxelRowsOf<Side>(m_step.source, z, y);
            std::uint64_t next = m_step.rowStarts[row] - m_step.firstCell;
            forEachStretch(m_step.rows, z, y, [&](int firstWord, const CellWord* cells, int words) {
                const int count = keepListed(z, y, voxelRows, firstWord, cells, words);
                store(z, y, std::exchange(next, next + count), count);
            });
        }
    }

private:
    using Total = std::conditional_t<std::is_floating_point_v<Voxel>, float, std::int32_t>;
    using VoxelRows = std::array<const Voxel*, std::size_t{Side} * Side>;
    using TotalTag = hn::ScalableTag<Total>;
    using ColumnTag = hn::ScalableTag<std::int32_t>;
    static constexpr int lanes = hn::MaxLanes(TotalTag());

    /// Of the cells from `x` on, which lie wholly in the rows.
    static hn::Vec<TotalTag> totalsAt(const VoxelRows& rows, std::ptrdiff_t x) {
        const TotalTag tag;
        if constexpr (std::is_floating_point_v<Voxel>) {
            return hn::LoadU(tag, rows[0] + x);
        } else if constexpr (Side == 1) {
            return hn::PromoteTo(tag, hn::LoadU(hn::Rebind<Voxel, TotalTag>(), rows[0] + x));
        } else {
            // Each lane holds both of a cell's voxels in a row.
            using Pair = hwy::MakeWide<Voxel>;
            constexpr int voxelBits = 8 * sizeof(Voxel);
            const hn::RebindToUnsigned<TotalTag> wide;
            auto totals = hn::Zero(wide);
            for (const Voxel* row : rows) {
                const auto loaded =
                    hn::BitCast(hn::Rebind<Pair, TotalTag>(),
                                hn::LoadU(hn::Repartition<Voxel, hn::Rebind<Pair, TotalTag>>(), row + 2 * x));
                const auto pairs = [&] {
                    if constexpr (sizeof(Pair) < sizeof(Total)) {
                        return hn::PromoteTo(wide, loaded);
                    } else {
                        return loaded;
                    }
                }();
                totals = hn::Add(totals, hn::Add(hn::ShiftRight<voxelBits>(pairs),
                                                 hn::And(pairs, hn::Set(wide, (1U << voxelBits) - 1))));
            }
            return hn::BitCast(tag, totals);
        }
    }

    /// Fills m_columns and m_totals, and returns the number of cells.
    int keepListed(int z, int y, const VoxelRows& rows, int firstWord, const CellWord* cells, int words) {
        const CellValues<Voxel>& source = m_step.source;
        const int wholeWords = std::min(words, source.shape.x / Side / cellsPerWord - firstWord);
        const std::ptrdiff_t ahead = std::max<std::ptrdiff_t>(Side * source.voxels.rowStride, 2048);
        auto columns = hn::Iota(ColumnTag(), firstWord * cellsPerWord);
        std::ptrdiff_t count = 0;
        for (int word = 0; word < wholeWords; ++word) {
            const std::ptrdiff_t x = std::ptrdiff_t{firstWord + word} * cellsPerWord;
            for (const Voxel* row : rows) {
                SoloTeam::prefetch(row + Side * x + ahead, Side * cellsPerWord);
            }
            for (int lane = 0; lane < cellsPerWord; lane += lanes) {
                const std::uint64_t listed = cells[word] >> lane & ((1U << lanes) - 1);
                const auto* bits = reinterpret_cast<const std::uint8_t*>(&listed);
                hn::StoreU(hn::CompressBits(columns, bits), ColumnTag(), m_columns.data() + count);
                hn::StoreU(hn::CompressBits(totalsAt(rows, x + lane), bits), TotalTag(),
                           m_totals.data() + count);
                columns = hn::Add(columns, hn::Set(ColumnTag(), lanes));
                count += std::popcount(listed);
            }
        }
        for (CellWord left = wholeWords < words ? cells[wholeWords] : 0; left != 0; left &= left - 1) {
            const int x = (firstWord + wholeWords) * cellsPerWord + firstCell(left);
            m_columns[count] = x;
            m_totals[count] = Side == 1 ? static_cast<Total>(rows[0][x])
                                        : static_cast<Total>(source.sumsOfEight(z, y)(x).total);
            ++count;
        }
        return static_cast<int>(count);
    }

    void store(int z, int y, std::uint64_t first, int count) {
        storeAll(m_step.columns + first, count, [&](std::ptrdiff_t i) { return m_columns[i]; });
        const CellValues<Voxel> source = m_step.source;
        const auto use = [&](const auto& valueAt) { storeValues(m_step, first, count, valueAt); };
        if constexpr (Side == 1) {
            source.withVoxels([&](std::ptrdiff_t i) { return static_cast<Voxel>(m_totals[i]); }, use);
        } else {
            const auto sumAt = [&](std::ptrdiff_t i) {
                return CellSum<Voxel>{static_cast<std::uint32_t>(m_totals[i]), 8};
            };
            source.withSums(z, y, sumAt, [&](std::ptrdiff_t i) { return m_columns[i]; }, use);
        }
    }

    const WriteCells<Voxel> m_step;
    std::array<std::int32_t, stretchCells + lanes> m_columns;
    std::array<Total, stretchCells + lanes> m_totals;
};

template <class Voxel>
void writeRows(const WriteCells<Voxel>& step, std::int64_t first, std::int64_t end) {
    // From this share of the cells on, most cache lines of the voxels are read anyway.
    constexpr int cellsPerListed = 24;
    const bool isDense = std::cmp_greater(cellsPerListed * (step.rowStarts[end] - step.rowStarts[first]),
                                          (end - first) * step.rows.box.x.end);
    if constexpr (std::is_integral_v<Voxel>) {
        if (isDense && step.source.cellSide == 2) {
            DenseRowWriter<Voxel, 2>(step).write(first, end);
            return;
        }
    }
    if (isDense && step.source.cellSide == 1) {
        DenseRowWriter<Voxel, 1>(step).write(first, end);
    } else {
        writeSparseRows(step, first, end);
    }
}

} // namespace
} // namespace apr::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace apr::cpu {
namespace {

/// Runs `task(first row, end row)` on stretches of rows.
template <class Task>
void forEachRows(const CellRows& rows, std::int64_t first, std::int64_t end, const Workers& workers,
                 const Task& task) {
    constexpr int cellsPerTask = 1 << 18;
    const std::int64_t rowsPerTask = divideUp(cellsPerTask, rows.box.x.end + 64);
    workers.forEach(divideUp(end - first, rowsPerTask), Workers::count(), [&](std::int64_t index, int) {
        task(first + index * rowsPerTask, std::min(end, first + (index + 1) * rowsPerTask));
    });
}

HWY_EXPORT(countRows);

} // namespace

void runStep(const CountCells& step, const Workers& workers) {
    forEachRows(step.rows, 0, step.rows.rowCount(), workers, [&](std::int64_t first, std::int64_t end) {
        HWY_DYNAMIC_DISPATCH(countRows)(step, first, end);
    });
}

void runStep(const AccumulateCounts& step, const Workers& /*workers*/) {
    std::inclusive_scan(step.counts, step.counts + step.size, step.counts);
}

template <class Voxel>
void runStep(const WriteCells<Voxel>& step, const Workers& workers) {
    forEachRows(step.rows, step.firstRow, step.endRow, workers, [&](std::int64_t first, std::int64_t end) {
        HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(writeRows<Voxel>)(step, first, end);
    });
}

template void runStep(const WriteCells<std::uint8_t>&, const Workers&);
template void runStep(const WriteCells<std::uint16_t>&, const Workers&);
template void runStep(const WriteCells<float>&, const Workers&);

} // namespace apr::cpu
#endif
