#pragma once

#include "engine/formats/apr/cell_grid.h"
#include "engine/formats/apr/row_reader.h"

namespace apr {

/// What the particles inside a split cell add up to. It stands in for the tree where a file has none.
struct CellSummary {
    /// Of the finite values, each counted once for each of its voxels.
    double total = 0;
    double finiteVoxels = 0;
    double voxels = 0;
    std::uint8_t finestLevel = 0;
};

/// Fills `cells`, a box on the grid of `level`, from the finer particles of `set`. Without a `channel` no
/// values are read. Idle threads may help. Throws AprFileError.
void summariseCells(const ParticleSet& set, std::optional<int> channel, int level,
                    const CellGrid<CellSummary>& cells, const std::string& fileName);

/// Along an axis of `length` voxels, at whose end the cell may be cut off.
[[nodiscard]] constexpr int voxelsAlong(int cell, int side, int length) {
    return std::min(side, length - cell * side);
}

} // namespace apr
