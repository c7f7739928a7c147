#pragma once

#include "engine/compute/method/cell_bits.h"
#include "engine/compute/steps/value_steps.h"

namespace apr {

enum class CellKind : std::uint8_t { Particle, Tree };

/// The particles or tree cells in some rows of one level. Rows are numbered from 0, plane by plane.
struct CellRows {
    CellKind kind = CellKind::Particle;
    int level = 0;
    Box box;
    /// Without data on the finest level.
    GridView<CellWord> split;
    /// Without data for the tree.
    GridView<CellWord> parentSplit;

    [[nodiscard]] APR_HOST_DEVICE std::int64_t rowCount() const {
        return std::int64_t{box.z.size()} * box.y.size();
    }
    [[nodiscard]] APR_HOST_DEVICE int planeOf(std::int64_t row) const {
        return box.z.begin +
               static_cast<int>(static_cast<unsigned>(row) / static_cast<unsigned>(box.y.size()));
    }
    [[nodiscard]] APR_HOST_DEVICE int rowOf(std::int64_t row) const {
        return box.y.begin +
               static_cast<int>(static_cast<unsigned>(row) % static_cast<unsigned>(box.y.size()));
    }

    /// The split cells of a row, or null on the finest level.
    [[nodiscard]] APR_HOST_DEVICE const CellWord* splitOf(int z, int y) const {
        return split.data != nullptr ? split.row(z, y) : nullptr;
    }

    /// A function from a word of a row and its split cells to its particles.
    [[nodiscard]] APR_HOST_DEVICE auto particlesOf(int z, int y) const {
        // Each half of a word holds the parents of one word.
        using HalfWord [[gnu::may_alias]] = std::uint16_t;
        return [parents = reinterpret_cast<const HalfWord*>(parentSplit.row(z / 2, y / 2)),
                width = box.x.end](int word, CellWord own) {
            return childrenOf(parents[word]) & existingCells(word, width) & ~own;
        };
    }

    /// A function from word to its cells.
    [[nodiscard]] APR_HOST_DEVICE auto cellsOf(int z, int y) const {
        return [own = splitOf(z, y), particles = particlesOf(z, y), isTree = kind == CellKind::Tree](
                   int word) { return isTree ? own[word] : particles(word, own != nullptr ? own[word] : 0); };
    }
};

/// Writes the number of cells in each row.
struct CountCells {
    CellRows rows;
    std::uint64_t* counts;
};

/// Turns counts into running totals, in place.
struct AccumulateCounts {
    std::uint64_t* counts;
    std::int64_t size;
};

/// Writes the cells of rows `firstRow` up to `endRow`; those of row r start at rowStarts[r] − firstCell.
template <class Voxel>
struct WriteCells {
    CellRows rows;
    std::int64_t firstRow;
    std::int64_t endRow;
    const std::uint64_t* rowStarts;
    std::uint64_t firstCell;
    CellValues<Voxel> source;
    std::uint16_t* columns;
    /// Floats if the source's rule keeps fractions, and otherwise Voxels.
    std::byte* values;

    template <class Value>
    APR_HOST_DEVICE void storeValue(std::uint64_t cell, Value value) const {
        if (source.rule.keepsFractions) {
            reinterpret_cast<float*>(values)[cell] = value;
        } else {
            reinterpret_cast<Voxel*>(values)[cell] = static_cast<Voxel>(value);
        }
    }
};

} // namespace apr
