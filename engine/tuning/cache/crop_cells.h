#pragma once

#include "engine/compute/pipeline/cell_emitter.h"
#include "engine/tuning/cache/cached_crop.h"

namespace apr {

/// The particles or tree cells of some crops, one crop after the other, listed only as they are read.
/// The crops must outlive it, and only such lists may use the backend during a read.
class CropCells final : public CellList {
public:
    /// The row that a cell is in.
    struct Place {
        const CachedCrop* crop;
        /// On the crop's own grids.
        int level;
        int z;
        int y;
    };

    CropCells(StackInput& input, std::span<CachedCrop* const> crops, const Recipe& recipe, CellKind kind,
              const RunControl& control);

    [[nodiscard]] std::uint64_t size() const override { return m_rowEnds.back(); }
    [[nodiscard]] std::uint64_t rowEndCount() const override { return m_rowEnds.size(); }
    void readRowEnds(std::uint64_t first, std::span<std::uint64_t> out) const override;
    void readColumns(std::uint64_t first, std::span<std::uint16_t> out) const override;
    void readValues(int channel, std::uint64_t first, std::span<std::byte> out) const override;

    [[nodiscard]] Place placeOf(std::uint64_t cell) const;

private:
    /// One level of one crop.
    struct Run {
        const CachedCrop* crop;
        std::vector<ValueSource> values;
        CellRows rows;
        std::int64_t firstRow;
    };

    [[nodiscard]] std::int64_t rowOf(std::uint64_t cell) const;
    [[nodiscard]] const Run& runOf(std::int64_t row) const;
    /// Copies the columns if there is no `channel`.
    void read(std::optional<int> channel, std::uint64_t first, std::span<std::byte> out) const;

    StackInput& m_input;
    VoxelType m_valueType;
    std::vector<std::shared_ptr<const CropStructure>> m_structures;
    std::vector<Run> m_runs;
    std::vector<std::uint64_t> m_rowEnds{0};
    mutable std::optional<CellEmitter> m_emitter;
};

} // namespace apr
