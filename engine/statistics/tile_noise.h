#pragma once

#include "engine/core/geometry.h"

#include <span>
#include <vector>

namespace apr {

/// Clipped statistics of one tile.
struct TileNoise {
    /// Of the differences between neighbours, scaled to that of a voxel.
    double deviation = 0;
    double mean = 0;
};

/// False for packed voxels with a non-finite value or a constant patch: padding and saturation say nothing
/// about noise. Scattered counts on a constant background are noise, though, and give true.
[[nodiscard]] bool showsNoise(std::span<const float> voxels, Shape tile);

/// For packed tiles, one after the other.
[[nodiscard]] std::vector<TileNoise> measureTiles(std::span<const float> tiles, Shape tile);

} // namespace apr
