#pragma once

#include "engine/base/geometry.h"
#include "engine/base/parameters.h"
#include "engine/base/voxel_type.h"

#include <memory>
#include <span>

namespace apr {

/// Cells with their values, ordered by level, plane, row and column as in the .apr file.
/// Every read may be called from many threads at once.
class CellList {
public:
    virtual ~CellList() = default;

    [[nodiscard]] virtual std::uint64_t size() const = 0;
    /// One more than the number of rows in all its levels.
    [[nodiscard]] virtual std::uint64_t rowEndCount() const = 0;

    /// Entry 0 is 0; entry i is the number of cells in the first i rows.
    virtual void readRowEnds(std::uint64_t first, std::span<std::uint64_t> out) const = 0;
    /// Each cell's column on its own level's grid.
    virtual void readColumns(std::uint64_t first, std::span<std::uint16_t> out) const = 0;
    /// Fills `out` with as many values as fit, from cell `first` on.
    virtual void readValues(int channel, std::uint64_t first, std::span<std::byte> out) const = 0;
};

/// The APR of one time point.
struct ParticleSet {
    Shape shape;
    VoxelType type = VoxelType::UInt16;
    int channelCount = 1;
    /// Levels 1 to the finest.
    std::shared_ptr<const CellList> particles;
    /// The split cells, levels 0 to the finest but one; null if there is no tree.
    std::shared_ptr<const CellList> tree;
    /// For each channel, the noise by which it was guarded and quantized; empty if it was neither.
    std::vector<NoiseCurve> noise = {};
};

} // namespace apr
