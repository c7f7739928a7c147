#pragma once

#include "engine/formats/apr/cell_grid.h"
#include "engine/formats/apr/row_reader.h"
#include "engine/jobs/verify/stored_image.h"

#include <array>
#include <map>

namespace apr {

/// Checks the values of the cells that are too large to lie in one piece, as their sums become complete.
/// Throws Mismatch or AprFileError.
class CoarseLevels {
public:
    /// `image` must outlive it.
    explicit CoarseLevels(const StoredImage& image);

    /// Takes each row of the sums of `level` once, in any order, and checks the coarser levels.
    void add(int level, const CellGrid<VoxelSum>& sums);

private:
    struct ParentRow {
        std::vector<VoxelSum> sums;
        int childRows = 0;
    };

    void addRow(int level, int z, int y, std::span<const VoxelSum> sums);
    void checkRow(RowReader& cells, int level, int z, int y, std::span<const VoxelSum> sums) const;

    const StoredImage& m_image;
    Levels m_levels;
    MeanRule m_rule;
    RowReader m_particles;
    std::optional<RowReader> m_tree;
    /// By level, plane and row.
    std::map<std::array<int, 3>, ParentRow> m_begun;
};

} // namespace apr
