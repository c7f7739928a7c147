#pragma once

#include "engine/pipeline/cell_emitter.h"
#include "engine/resident/block.h"

namespace apr {

/// The particles or tree cells of some blocks, one block after the other, listed only as they are read.
/// The blocks must outlive it, and only such lists may use the backend during a read.
class BlockCells final : public CellList {
public:
    /// The row that a cell is in.
    struct Place {
        const Block* block;
        /// On the block's own grids.
        int level;
        int z;
        int y;
    };

    BlockCells(StackInput& input, std::span<Block* const> blocks, const Recipe& recipe, CellKind kind,
               const RunControl& control);

    [[nodiscard]] std::uint64_t size() const override { return m_rowEnds.back(); }
    [[nodiscard]] std::uint64_t rowEndCount() const override { return m_rowEnds.size(); }
    void readRowEnds(std::uint64_t first, std::span<std::uint64_t> out) const override;
    void readColumns(std::uint64_t first, std::span<std::uint16_t> out) const override;
    void readValues(int channel, std::uint64_t first, std::span<std::byte> out) const override;

    [[nodiscard]] Place placeOf(std::uint64_t cell) const;

private:
    /// One level of one block.
    struct Run {
        Block* block;
        CellRows rows;
        std::int64_t firstRow;
    };

    [[nodiscard]] std::int64_t rowOf(std::uint64_t cell) const;
    [[nodiscard]] const Run& runOf(std::int64_t row) const;
    /// Copies the columns if there is no `channel`.
    void read(std::optional<int> channel, std::uint64_t first, std::span<std::byte> out) const;

    StackInput& m_input;
    std::vector<std::shared_ptr<const BlockStructure>> m_structures;
    std::vector<Run> m_runs;
    std::vector<std::uint64_t> m_rowEnds{0};
    mutable std::optional<CellEmitter> m_emitter;
};

} // namespace apr
