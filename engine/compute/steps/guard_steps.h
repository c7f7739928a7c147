#pragma once

#include "engine/compute/method/cell_bits.h"
#include "engine/compute/method/guard.h"
#include "engine/compute/steps/grid_view.h"

// Unless a step here says otherwise, it sets out(z, y, x) = row(z, y)(x), as the level steps do.
namespace apr {

/// One grid for each member of FineLimits.
struct FineLimitGrids {
    GridView<float> low;
    GridView<float> high;
    GridView<float> peak;
    GridView<float> mean;
};

/// The FineLimits of cells of side 2, from their voxels. It has a kernel of its own on each backend.
template <class Voxel>
struct LimitCells {
    Box items;
    FineLimitGrids out;
    GuardRule rule;
    GridView<Voxel> voxels;
    Shape shape;

    /// A function from a column of voxels to its VoxelColumn, for one row of cells.
    [[nodiscard]] APR_HOST_DEVICE auto columnsOf(int z, int y) const {
        struct Rows {
            const Voxel* planes[4];
            std::int64_t offsets[4];
        };
        const CellTaps alongZ(z, shape.z);
        const CellTaps alongY(y, shape.y);
        Rows rows{};
        APR_UNROLL_BY(4)
        for (int i = 0; i < 4; ++i) {
            rows.planes[i] = voxels.row(alongZ.at[i], 2 * y);
            rows.offsets[i] = (alongY.at[i] - 2 * y) * voxels.rowStride;
        }
        return [rows, secondZ = alongZ.hasSecond, secondY = alongY.hasSecond](std::int64_t x) {
            const auto voxel = [&](int dz, int dy) {
                return static_cast<float>(rows.planes[dz][rows.offsets[dy] + x]);
            };
            return VoxelColumn::of<Voxel>(voxel, secondZ, secondY);
        };
    }
};

/// All that the guard knows of the cells of side 2.
struct CellLimits {
    GuardRule rule;
    FineLimitGrids fine;
    /// -infinity outside the mask.
    GridView<float> coarseMean;

    /// Two functions from a column of one row to Limits: on the cell itself, and on larger ones that hold it.
    [[nodiscard]] APR_HOST_DEVICE auto ownOf(int z, int y) const {
        return
            [guard = rule, low = fine.low.row(z, y), high = fine.high.row(z, y),
             coarse = coarseMean.row(z, y)](int x) { return guard.ownLimits({low[x], high[x]}, coarse[x]); };
    }
    [[nodiscard]] APR_HOST_DEVICE auto inheritedOf(int z, int y) const {
        return [guard = rule, low = fine.low.row(z, y), high = fine.high.row(z, y),
                coarse = coarseMean.row(z, y), z,
                y](int x) { return guard.inheritedLimits({low[x], high[x]}, coarse[x], z, y, x); };
    }
};

/// 1 for the cells of side 2 that the guard splits.
struct TestCells {
    Box items;
    GridView<std::uint8_t> out;
    CellLimits cells;
    GridView<float> surroundMean;

    [[nodiscard]] APR_HOST_DEVICE auto row(int z, int y) const {
        return [rule = cells.rule, low = cells.fine.low.row(z, y), high = cells.fine.high.row(z, y),
                peak = cells.fine.peak.row(z, y), mean = cells.fine.mean.row(z, y),
                coarse = cells.coarseMean.row(z, y), surround = surroundMean.row(z, y)](int x) {
            return static_cast<std::uint8_t>(
                rule.splits({{low[x], high[x]}, peak[x], mean[x]}, coarse[x], surround[x]));
        };
    }
};

/// The two children of a cell along an axis of `length` voxels. At the end the second may be the first again.
struct Children {
    int first;
    int second;
    /// Of the voxels, those in the second.
    float share;

    APR_HOST_DEVICE Children(int cell, int childSide, int length) : first(2 * cell) {
        const int voxels = larger(0, smaller(childSide, length - (first + 1) * childSide));
        second = voxels > 0 ? first + 1 : first;
        share = static_cast<float>(voxels) / static_cast<float>(childSide + voxels);
    }
};

/// The limits and means of one level from those of the next finer one. `Source` is CellLimits for the cells
/// of side 2, and a grid of LimitedMean for larger ones.
template <class Source>
struct HalveLimits {
    Box items;
    GridView<LimitedMean> out;
    Source children;
    int childSide;
    Shape voxels;

    /// A function from a column of children to their merger along z and y, for one row of cells.
    [[nodiscard]] APR_HOST_DEVICE auto columnsOf(int z, int y) const {
        const Children planes(z, childSide, voxels.z);
        const Children rows(y, childSide, voxels.y);
        return [a = childrenOf(planes.first, rows.first), b = childrenOf(planes.first, rows.second),
                c = childrenOf(planes.second, rows.first), d = childrenOf(planes.second, rows.second),
                shareZ = planes.share, shareY = rows.share](int x) {
            return a(x).merged(b(x), shareY).merged(c(x).merged(d(x), shareY), shareZ);
        };
    }

    template <class Column>
    [[nodiscard]] APR_HOST_DEVICE LimitedMean mergeColumns(const Column& column, int x) const {
        const Children columns(x, childSide, voxels.x);
        return column(columns.first).merged(column(columns.second), columns.share);
    }

    [[nodiscard]] APR_HOST_DEVICE auto row(int z, int y) const {
        return [this, column = columnsOf(z, y)](int x) { return mergeColumns(column, x); };
    }

private:
    [[nodiscard]] APR_HOST_DEVICE auto childrenOf(int z, int y) const {
        if constexpr (std::is_same_v<Source, CellLimits>) {
            return [limits = children.inheritedOf(z, y), mean = children.fine.mean.row(z, y)](int x) {
                return LimitedMean{limits(x), mean[x]};
            };
        } else {
            return [cells = children.row(z, y)](int x) { return cells[x]; };
        }
    }
};

/// The flags of TestCells as bits. Its items are words.
struct PackFlags {
    Box items;
    GridView<CellWord> out;
    GridView<std::uint8_t> flags;
    int width;

    [[nodiscard]] APR_HOST_DEVICE auto row(int z, int y) const {
        return [own = flags.row(z, y), cells = width](int word) {
            return cellsAtLeast(own + std::int64_t{word} * cellsPerWord, 1) & existingCells(word, cells);
        };
    }
};

/// The cells of side 4 or more that the guard splits: those whose mean is outside their limits, and for
/// balance those with a split cell among or beside their children. Its items are words.
struct SplitLimited {
    Box items;
    GridView<CellWord> out;
    GridView<LimitedMean> cells;
    int width;
    GridView<CellWord> childSplit;
    /// In words; the children beyond it count as not split.
    Box childWords;

    [[nodiscard]] APR_HOST_DEVICE auto row(int z, int y) const {
        return [this, own = cells.row(z, y), z, y](int word) {
            CellWord children[4] = {};
            for (int plane = larger(2 * z - 1, childWords.z.begin);
                 plane < smaller(2 * z + 3, childWords.z.end); ++plane) {
                for (int line = larger(2 * y - 1, childWords.y.begin);
                     line < smaller(2 * y + 3, childWords.y.end); ++line) {
                    const CellWord* words = childSplit.row(plane, line);
                    APR_UNROLL_BY(4)
                    for (int i = 0; i < 4; ++i) {
                        children[i] |= childWords.x.contains(2 * word - 1 + i) ? words[2 * word - 1 + i] : 0;
                    }
                }
            }
            CellWord split = parentsOf(withNeighbours(children[0], children[1], children[2])) |
                             parentsOf(withNeighbours(children[1], children[2], children[3]))
                                 << cellsPerWord / 2;
            for (int i = 0; i < smaller(cellsPerWord, width - word * cellsPerWord); ++i) {
                const LimitedMean& cell = own[word * cellsPerWord + i];
                split |= static_cast<CellWord>(cell.limits.exclude(cell.mean)) << i;
            }
            return split & existingCells(word, width);
        };
    }
};

/// Its items are words.
struct AddSplits {
    Box items;
    GridView<CellWord> out;
    GridView<CellWord> more;

    [[nodiscard]] APR_HOST_DEVICE auto row(int z, int y) const {
        return [own = out.row(z, y), added = more.row(z, y)](int word) { return own[word] | added[word]; };
    }
};

} // namespace apr
