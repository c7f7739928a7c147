#pragma once

#include "engine/base/deflater.h"
#include "engine/base/voxel_type.h"

namespace apr {

/// Compresses rows of a reconstruction to zlib streams. Within a cell, a voxel repeats the one above it or
/// the one before it. Looking for those repeats alone is several times as fast as a general search, and finds
/// about as much. For one thread.
class RowDeflater {
public:
    /// Compresses packed rows of `width` voxels, under 2 GB in all, to `out`. Returns the part that it used,
    /// which is no longer than Deflater::bound().
    [[nodiscard]] std::span<std::byte> deflate(std::span<const std::byte> rows, VoxelType type, int width,
                                               std::byte* out);

    /// The room that `out` needs.
    [[nodiscard]] static constexpr std::size_t roomFor(std::size_t bytes) { return 2 * bytes + 1024; }

private:
    HostBuffer m_scratch;
    Deflater m_general;
};

} // namespace apr
