#pragma once

#include "engine/base/particle_set.h"
#include "engine/compute/pipeline/cell_emitter.h"
#include "engine/compute/pipeline/spool.h"

namespace apr {

/// Collects cells in the order in which blocks finish, and reads them back in the file's order.
class CellStore final : public CellList {
public:
    CellStore(const std::shared_ptr<SpoolSpace>& space, VoxelType type, int channelCount);

    /// Each store takes everything that its emitter has counted. Returns the bytes that this took off the
    /// card.
    static std::size_t append(Backend& backend, std::span<const std::shared_ptr<CellStore>> stores,
                              std::span<CellEmitter> emitters, std::span<const ValueSource> channels);
    /// Ends appending and allows reading.
    void seal();

    [[nodiscard]] std::uint64_t size() const override { return m_cellCount; }
    [[nodiscard]] std::uint64_t rowEndCount() const override { return m_rowCount + 1; }
    void readRowEnds(std::uint64_t first, std::span<std::uint64_t> out) const override;
    void readColumns(std::uint64_t first, std::span<std::uint16_t> out) const override;
    void readValues(int channel, std::uint64_t first, std::span<std::byte> out) const override;

    [[nodiscard]] bool isOnCard() const { return m_space->cardWithAllCells() != nullptr; }
    /// Like readValues(), or without a channel readColumns(), into the memory of the card that it is on.
    void gatherOnCard(std::optional<int> channel, std::uint64_t first, std::size_t count,
                      std::byte* out) const;

private:
    struct Interval {
        std::uint64_t size = 0;
        std::uint64_t firstSpooled = 0;
        std::uint64_t firstListed = 0;
    };

    /// Memory for cells to be written into.
    struct Room {
        std::uint16_t* columns = nullptr;
        std::vector<std::byte*> valuesOfChannel;
    };

    /// Consecutive rows of one plane.
    struct Run {
        int level;
        int z;
        int y;
        Interval rows;
        Interval cells;
    };

    /// Returns the number of cells in them.
    std::size_t appendRows(CellEmitter& emitter);
    /// Null if the budget has no room for them in one piece.
    Room appendRoom(std::size_t cells);
    void appendCopies(Backend& backend, CellEmitter& emitter, std::span<const ValueSource> channels);
    /// Calls `visit(run, spooled index, offset from first, count)` for the parts of a listed range.
    template <class Visit>
    void forEachPart(Interval Run::* items, std::uint64_t first, std::size_t count, const Visit& visit) const;
    void readCells(const Spool& spool, std::size_t itemBytes, std::uint64_t first,
                   std::span<std::byte> out) const;

    std::shared_ptr<SpoolSpace> m_space;
    std::size_t m_valueBytes;
    Spool m_rowEnds;
    Spool m_columns;
    std::vector<Spool> m_values;
    std::vector<Run> m_runs;
    std::uint64_t m_rowCount = 0;
    std::uint64_t m_cellCount = 0;
};

} // namespace apr
