#pragma once

#include "engine/base/geometry.h"

namespace apr {

/// Evenly spaced positions along an axis.
struct LatticeAxis {
    int first = 0;
    int step = 1;
    int count = 1;

    /// From the last multiple of `step` that is not beyond the range's beginning.
    [[nodiscard]] static constexpr LatticeAxis covering(Range range, int step) {
        const int first = range.begin / step * step;
        return {first, step, range.empty() ? 0 : divideUp(range.end - first, step)};
    }

    [[nodiscard]] APR_HOST_DEVICE constexpr int at(int index) const { return first + index * step; }
    [[nodiscard]] constexpr Range bounds() const { return {first, at(count - 1) + 1}; }
    [[nodiscard]] constexpr Range indicesIn(Range range) const {
        const auto index = [&](int position) { return divideUp(std::max(0, position - first), step); };
        return Range{index(range.begin), index(range.end)}.clippedTo({0, count});
    }
    [[nodiscard]] constexpr LatticeAxis part(Range indices) const {
        return {at(indices.begin), step, indices.size()};
    }
    bool operator==(const LatticeAxis&) const = default;
};

/// Evenly spaced voxels. Their values are listed with x fastest.
struct Lattice {
    LatticeAxis z;
    LatticeAxis y;
    LatticeAxis x;

    [[nodiscard]] static constexpr Lattice covering(const Box& box, Shape step) {
        return {LatticeAxis::covering(box.z, step.z), LatticeAxis::covering(box.y, step.y),
                LatticeAxis::covering(box.x, step.x)};
    }

    [[nodiscard]] constexpr Shape shape() const { return {z.count, y.count, x.count}; }
    [[nodiscard]] constexpr Box bounds() const { return {z.bounds(), y.bounds(), x.bounds()}; }
    [[nodiscard]] constexpr Box indicesIn(const Box& box) const {
        return {z.indicesIn(box.z), y.indicesIn(box.y), x.indicesIn(box.x)};
    }
    [[nodiscard]] constexpr Lattice part(const Box& indices) const {
        return {z.part(indices.z), y.part(indices.y), x.part(indices.x)};
    }
    /// Counted from the corner of `frame`.
    [[nodiscard]] constexpr Lattice relativeTo(const Box& frame) const {
        return {{z.first - frame.z.begin, z.step, z.count},
                {y.first - frame.y.begin, y.step, y.count},
                {x.first - frame.x.begin, x.step, x.count}};
    }
    bool operator==(const Lattice&) const = default;
};

} // namespace apr
