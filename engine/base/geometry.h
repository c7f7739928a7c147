#pragma once

#include "engine/base/host_device.h"

#include <algorithm>
#include <cstdint>
#include <vector>

namespace apr {

/// The .apr format counts planes, rows and columns in 16 bits.
inline constexpr int maxAxisLength = 65535;

/// For non-negative values.
template <class Integer>
APR_HOST_DEVICE constexpr Integer divideUp(Integer value, Integer divisor) {
    return (value + divisor - 1) / divisor;
}

template <class Integer>
APR_HOST_DEVICE constexpr Integer roundUp(Integer value, Integer multiple) {
    return divideUp(value, multiple) * multiple;
}

/// Planes, rows and columns; x varies fastest in memory.
struct Shape {
    int z = 1;
    int y = 1;
    int x = 1;

    [[nodiscard]] APR_HOST_DEVICE constexpr std::int64_t count() const { return std::int64_t{z} * y * x; }
    bool operator==(const Shape&) const = default;
};

/// The indices from `begin` up to but not including `end`.
struct Range {
    int begin = 0;
    int end = 0;

    [[nodiscard]] APR_HOST_DEVICE constexpr int size() const { return end - begin; }
    [[nodiscard]] APR_HOST_DEVICE constexpr bool empty() const { return end <= begin; }
    [[nodiscard]] APR_HOST_DEVICE constexpr bool contains(int i) const { return i >= begin && i < end; }
    [[nodiscard]] constexpr Range grown(int margin) const { return {begin - margin, end + margin}; }
    [[nodiscard]] constexpr Range clippedTo(Range limits) const {
        const int first = std::clamp(begin, limits.begin, limits.end);
        return {first, std::clamp(end, first, limits.end)};
    }
    bool operator==(const Range&) const = default;
};

struct Box {
    Range z;
    Range y;
    Range x;

    [[nodiscard]] static constexpr Box whole(Shape shape) {
        return {{0, shape.z}, {0, shape.y}, {0, shape.x}};
    }
    [[nodiscard]] APR_HOST_DEVICE constexpr Shape shape() const { return {z.size(), y.size(), x.size()}; }
    [[nodiscard]] APR_HOST_DEVICE constexpr bool empty() const { return z.empty() || y.empty() || x.empty(); }
    bool operator==(const Box&) const = default;
};

/// The grids of a volume's cells. A cell of the finest level is a voxel; level 0 is one cell.
class Levels {
public:
    static constexpr int maxFinest = 16;

    explicit constexpr Levels(Shape voxels) : m_voxels(voxels) {
        while ((1 << m_finest) < std::max({voxels.z, voxels.y, voxels.x})) {
            ++m_finest;
        }
    }

    /// For a crop that starts on cell borders and keeps the levels of the volume that it was cut from.
    constexpr Levels(Shape voxels, int finest) : m_voxels(voxels), m_finest(finest) {}

    [[nodiscard]] constexpr int finest() const { return m_finest; }
    [[nodiscard]] constexpr Shape voxels() const { return m_voxels; }
    [[nodiscard]] constexpr int cellSide(int level) const { return 1 << (m_finest - level); }
    [[nodiscard]] constexpr Shape grid(int level) const {
        const int side = cellSide(level);
        return {divideUp(m_voxels.z, side), divideUp(m_voxels.y, side), divideUp(m_voxels.x, side)};
    }

private:
    Shape m_voxels;
    int m_finest = 1;
};

/// Cuts `range` at the multiples of `step`.
[[nodiscard]] inline std::vector<Range> cutAtMultiples(Range range, int step) {
    std::vector<Range> parts;
    for (int begin = range.begin; begin < range.end; begin = parts.back().end) {
        parts.push_back({begin, std::min(range.end, (begin / step + 1) * step)});
    }
    return parts;
}

/// Of the cell that starts at voxel `begin`, along an axis of `length`. Voxel i has its centre at i, as in
/// VTK's images, and a cell at the edge is cut off there.
[[nodiscard]] constexpr double cellCentre(std::int64_t begin, int side, int length) {
    const std::int64_t first = std::min<std::int64_t>(begin, length - 1);
    return static_cast<double>(first + std::min<std::int64_t>(first + side, length) - 1) / 2;
}

} // namespace apr
