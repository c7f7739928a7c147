#pragma once

#include "engine/base/voxel_type.h"
#include "engine/compute/method/mean_rule.h"
#include "engine/compute/steps/team_step.h"

// TeamSteps that check the cells of a file, whose indices may be damaged. A shift is the logarithm of a
// cell's side.
namespace apr {

/// What is wrong with a piece of a file. Of several faults, the one with the highest key is kept.
struct Fault {
    /// A later kind may cause the earlier ones.
    enum Kind : std::uint8_t { None, WrongValue, Overlap, Gap, TreeDisagrees, OutOfOrder };

    std::uint64_t key = 0;
    /// Of a WrongValue. Teams race to set them, unless `key` was there before the steps began.
    double value = 0;
    double mean = 0;

    template <class Team>
    APR_HOST_DEVICE void report(const Team& team, Kind kind, const CellIndex& cell, double stored = 0,
                                double wanted = 0) {
        const std::uint64_t position = std::uint64_t{1} * cell.shift << 48 | std::uint64_t{1} * cell.z << 32 |
                                       std::uint64_t{1} * cell.y << 16 | std::uint64_t{1} * cell.x;
        const std::uint64_t own = std::uint64_t{kind} << 56 | (~position & positionBits);
        if (team.raise(key, own) == own && kind == WrongValue) {
            value = stored;
            mean = wanted;
        }
    }

    [[nodiscard]] Kind kind() const { return static_cast<Kind>(key >> 56); }
    [[nodiscard]] CellIndex cell() const {
        const auto field = [this](int bit) {
            return static_cast<int>((~key & positionBits) >> bit & 0xFFFF);
        };
        return {field(48), field(32), field(16), field(0)};
    }

private:
    static constexpr std::uint64_t positionBits = (std::uint64_t{1} << 56) - 1;
};

/// The particles or the tree cells in a box of one level, as the file lists them.
struct ListedRows {
    Box box;
    /// One for each row and one more, ascending. Null if the file has no such list.
    const int* starts = nullptr;
    const std::uint16_t* columns = nullptr;
    /// Null for a tree without values.
    const std::byte* values = nullptr;
    VoxelType type = VoxelType::Float32;

    /// Indices into `columns` and `values`.
    [[nodiscard]] APR_HOST_DEVICE Range row(int z, int y) const {
        const int index = (z - box.z.begin) * box.y.size() + y - box.y.begin;
        return starts != nullptr ? Range{starts[index], starts[index + 1]} : Range{};
    }

    /// Whether a row's columns ascend and lie within the grid.
    template <class Team>
    [[nodiscard]] APR_HOST_DEVICE bool isInOrder(const Team& team, Range cells) const {
        const std::uint16_t* own = columns + cells.begin;
        std::uint16_t faults = !cells.empty() && own[cells.size() - 1] >= box.x.end ? 1 : 0;
        forEachIndex(team, cells.size() - 1,
                     [&](std::ptrdiff_t i) { faults |= own[i] >= own[i + 1] ? 1 : 0; });
        return sumOfLanes(team, faults) == 0;
    }

    /// Calls `use` with a pointer to the values in their own type.
    template <class Use>
    APR_HOST_DEVICE void withValues(const Use& use) const {
        if (type == VoxelType::UInt8) {
            use(reinterpret_cast<const std::uint8_t*>(values));
        } else if (type == VoxelType::UInt16) {
            use(reinterpret_cast<const std::uint16_t*>(values));
        } else {
            use(reinterpret_cast<const float*>(values));
        }
    }
};

/// What a file says of each cell of one level, of side 2 or more.
struct PlacedCells {
    /// That of the particle which holds the cell, or 0 if the cell is split.
    GridView<std::uint8_t> shifts;
    /// That particle's, or else the tree's.
    GridView<float> values;
    int shift = 0;
    bool treeHasValues = false;

    /// Whether the value of a cell with this entry in `shifts` stands for just that cell.
    [[nodiscard]] APR_HOST_DEVICE bool ownsValue(int entry) const {
        return (entry == shift) | ((entry == 0) & treeHasValues);
    }
};

/// Fills one level from the coarser one and from the lists, and checks that no particle lies inside another
/// and that the tree lists just the split cells.
struct PlaceCells : RowTasks {
    template <int>
    using Scratch = NoScratch;

    PlacedCells out;
    /// Without data for the root.
    PlacedCells parents;
    ListedRows particles;
    ListedRows tree;
    Fault* fault;

    template <class Team>
    APR_HOST_DEVICE void run(const Team& team, int task, NoScratch& /*scratch*/) const {
        const CellIndex row{out.shift, planeOf(task), rowOf(task), 0};
        std::uint8_t* shifts = out.shifts.row(row.z, row.y);
        float* values = out.values.row(row.z, row.y);
        if (parents.shifts.data != nullptr) {
            repeat(team, parents.shifts.row(row.z / 2, row.y / 2), shifts);
            repeat(team, parents.values.row(row.z / 2, row.y / 2), values);
        } else if (team.lane == 0) {
            *shifts = 0;
        }
        team.sync();
        place(team, particles, row, out.shift, Fault::Overlap);
        team.sync();
        if (tree.starts != nullptr) {
            int split = 0;
            forEachIndex(team, items.x.end, [&](std::ptrdiff_t x) { split += shifts[x] == 0 ? 1 : 0; });
            if (sumOfLanes(team, split) != tree.row(row.z, row.y).size()) {
                fault->report(team, Fault::TreeDisagrees, row);
            }
            place(team, tree, row, 0, Fault::TreeDisagrees);
        }
    }

private:
    /// Rows have room for an even number of cells.
    template <class Team, class Item>
    APR_HOST_DEVICE void repeat(const Team& team, const Item* coarse, Item* fine) const {
        forEachIndex(team, divideUp(items.x.end, 2),
                     [=](std::ptrdiff_t x) { fine[2 * x] = fine[2 * x + 1] = coarse[x]; });
    }

    template <class Team>
    APR_HOST_DEVICE void place(const Team& team, const ListedRows& list, const CellIndex& row, int shift,
                               Fault::Kind ifTaken) const {
        const Range cells = list.row(row.z, row.y);
        if (!list.isInOrder(team, cells)) {
            fault->report(team, Fault::OutOfOrder, row);
            return;
        }
        std::uint8_t* shifts = out.shifts.row(row.z, row.y);
        float* values = out.values.row(row.z, row.y);
        const std::uint16_t* columns = list.columns;
        int taken = 0;
        list.withValues([&](const auto* listed) {
            for (int i = cells.begin + team.lane; i < cells.end; i += team.size) {
                const int x = columns[i];
                taken |= shifts[x];
                shifts[x] = static_cast<std::uint8_t>(shift);
                values[x] = listed != nullptr ? static_cast<float>(listed[i]) : 0;
            }
        });
        if (taken != 0) {
            fault->report(team, ifTaken, row);
        }
    }
};

/// Checks the values of one level against its sums, which it first adds up from `children` if it is given
/// them.
struct CheckSums : RowTasks {
    template <int>
    using Scratch = NoScratch;

    GridView<VoxelSum> sums;
    GridView<VoxelSum> children;
    Shape childGrid;
    PlacedCells cells;
    MeanRule rule;
    Fault* fault;

    template <class Team>
    APR_HOST_DEVICE void run(const Team& team, int task, NoScratch& /*scratch*/) const {
        const int z = planeOf(task);
        const int y = rowOf(task);
        VoxelSum* own = sums.row(z, y);
        if (children.data != nullptr) {
            forEachIndex(team, items.x.end, [=](std::ptrdiff_t x) { own[x] = {}; });
            for (int plane = 2 * z; plane < smaller(2 * z + 2, childGrid.z); ++plane) {
                for (int row = 2 * y; row < smaller(2 * y + 2, childGrid.y); ++row) {
                    const VoxelSum* parts = children.row(plane, row);
                    forEachIndex(team, items.x.end, [=, width = childGrid.x](std::ptrdiff_t x) {
                        VoxelSum pair = 2 * x + 1 < width ? parts[2 * x + 1] : VoxelSum{};
                        own[x] += pair += parts[2 * x];
                    });
                }
            }
        }
        const std::uint8_t* shifts = cells.shifts.row(z, y);
        const float* values = cells.values.row(z, y);
        const MeanRule means = rule;
        const float voxels = voxelsInCell(means.shape, 1 << cells.shift, z, y, 0);
        int doubts = 0;
        forEachIndex(team, items.x.end, [&, level = cells](std::ptrdiff_t x) {
            const bool isPlain = means.plainlyAccepts<double>(values[x], own[x].mean(), voxels);
            doubts |= level.ownsValue(shifts[x]) & !isPlain;
        });
        for (int x = team.lane; x < items.x.end && doubts != 0; x += team.size) {
            if (const CellIndex cell{cells.shift, z, y, x};
                cells.ownsValue(shifts[x]) && !means.accepts(values[x], own[x], cell)) {
                fault->report(team, Fault::WrongValue, cell, values[x], own[x].mean());
            }
        }
    }
};

} // namespace apr
