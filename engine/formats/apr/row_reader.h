#pragma once

#include "engine/formats/apr/compressed_cells.h"

#include <optional>
#include <string>
#include <vector>

namespace apr {

/// Rows of one plane on the grid of one level.
struct LevelRows {
    int level = 0;
    int z = 0;
    Range y;
};

/// All rows of the particles' levels, in the file's order, in bands of at most about a million cells.
[[nodiscard]] std::vector<LevelRows> levelRowsOf(const Levels& levels);

/// Whether consecutive row ends of `cells` give no row a negative length, nor one beyond `width`.
[[nodiscard]] bool rowEndsAreSound(std::span<const std::uint64_t> ends, int width, const CellList& cells);

/// Reads rows of cells and checks their indices, which may come from a damaged file. For one thread.
class RowReader {
public:
    struct Row {
        /// Ascending, and within the level's grid.
        std::span<const std::uint16_t> columns;
        const std::byte* valueBytes = nullptr;

        template <class Voxel>
        [[nodiscard]] const Voxel* values() const {
            return reinterpret_cast<const Voxel*>(valueBytes);
        }
    };

    /// Reads the particles or the tree of `set`, with the values of `channel` if one is given.
    /// Both `set` and `fileName` must outlive it.
    RowReader(const ParticleSet& set, bool tree, std::optional<int> channel, const std::string& fileName);

    /// Replaces what was loaded by the rows `y` of plane `z` on the grid of `level`. Throws AprFileError.
    void load(int level, int z, Range y);

    /// The same without their columns, after which only valuesOf() may be called.
    void loadValues(int level, int z, Range y);

    /// Only tells where those rows are, and leaves nothing loaded.
    CellInterval locate(int level, int z, Range y);

    /// With gapSlackBytes after them.
    [[nodiscard]] std::span<const std::byte> valuesOf(int y) const;
    [[nodiscard]] Row row(int y) const;
    /// The cells within the columns `x`.
    [[nodiscard]] Row row(int y, Range x) const;

private:
    void requireOrder(bool sound, int level) const;
    [[nodiscard]] bool columnsAreSound(int width) const;

    const CellList& m_cells;
    Levels m_levels;
    bool m_tree;
    std::optional<int> m_channel;
    std::size_t m_valueBytes;
    const std::string& m_fileName;
    Range m_rows;
    std::vector<std::uint64_t> m_rowEnds;
    std::vector<std::uint16_t> m_columns;
    std::vector<std::byte> m_values;
};

} // namespace apr
