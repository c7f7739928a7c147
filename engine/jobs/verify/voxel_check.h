#pragma once

#include "engine/compute/steps/guard_steps.h"
#include "engine/jobs/verify/error_measures.h"
#include "engine/jobs/verify/value_check.h"

namespace apr {

/// Whole rows of whole blocks, in one layer of blocks, with all that is known of the source there.
struct SourceBlocks {
    Box box;
    VoxelType type;
    GridView<std::byte> voxels;
    CellLimits limits;
};

/// Compares a file's reconstruction with the source voxel by voxel: it measures the error, checks the
/// particles that are single voxels, and finds the lost places by the rule that FindLosses applies to a
/// preview. For one thread. Throws Mismatch or AprFileError.
class VoxelCheck {
public:
    /// `image` must outlive it.
    explicit VoxelCheck(const StoredImage& image);

    /// Roughly what it holds after checking a box of this shape.
    [[nodiscard]] static std::size_t bytesFor(Shape box, VoxelType values);

    [[nodiscard]] ErrorTotals check(const SourceBlocks& source);

private:
    template <class Voxel, class Value>
    class Rows;

    [[nodiscard]] CellGrid<std::uint8_t> findShifts(const Box& voxels);

    const StoredImage& m_image;
    Levels m_levels;
    std::shared_ptr<const Volume> m_reconstruction;
    RowReader m_particles;
    HostBuffer m_values;
    std::array<std::vector<std::uint8_t>, 2> m_shifts;
};

} // namespace apr
