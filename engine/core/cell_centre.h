#pragma once

#include <algorithm>
#include <cstdint>

namespace apr {

/// Of the cell that starts at voxel `begin`, along an axis of `length`. Voxel i has its centre at i, as in
/// VTK's images, and a cell at the edge is cut off there.
[[nodiscard]] constexpr double cellCentre(std::int64_t begin, int side, int length) {
    const std::int64_t first = std::min<std::int64_t>(begin, length - 1);
    return static_cast<double>(first + std::min<std::int64_t>(first + side, length) - 1) / 2;
}

} // namespace apr
