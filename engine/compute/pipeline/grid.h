#pragma once

#include "engine/compute/pipeline/backend.h"

#include <utility>

namespace apr {

/// Beyond this, offsets within a plane would not fit the 32 bits that copies and kernels use.
inline constexpr std::int64_t maxBandPlaneVoxels = std::int64_t{1} << 28;
/// Vector loads may run this far past the last packed row.
inline constexpr std::size_t rowSlackBytes = 256;

/// Owns the memory behind a GridView: the rows and columns of a box, for a ring of its planes.
class Grid {
public:
    enum class Rows : std::uint8_t { Packed, Padded };

    Grid() = default;
    /// Padded rows start and end on multiples of 32 items from column 0; the box may begin left of it.
    Grid(Backend& backend, const Box& box, int planeCapacity, std::size_t itemBytes,
         Rows rows = Rows::Padded);

    [[nodiscard]] const Box& box() const { return m_box; }

    template <class Item>
    [[nodiscard]] GridView<Item> view() const {
        return m_bytes.as<Item>();
    }

    /// Copies a part that is in the ring to packed host memory.
    void download(const Box& part, void* host) const;

private:
    Backend* m_backend = nullptr;
    Box m_box;
    std::size_t m_itemBytes = 1;
    BackendMemory m_memory;
    GridView<std::byte> m_bytes;
};

/// The cells of `side` that cover `voxels`.
[[nodiscard]] constexpr Range cellsCovering(Range voxels, int side) {
    return {voxels.begin / side, divideUp(voxels.end, side)};
}

[[nodiscard]] constexpr Box cellsCovering(const Box& voxels, int side) {
    return {cellsCovering(voxels.z, side), cellsCovering(voxels.y, side), cellsCovering(voxels.x, side)};
}

[[nodiscard]] constexpr Box intersection(const Box& a, const Box& b) {
    return {a.z.clippedTo(b.z), a.y.clippedTo(b.y), a.x.clippedTo(b.x)};
}

/// The smallest range, or box, that holds both.
[[nodiscard]] constexpr Range hull(Range a, Range b) {
    return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}
[[nodiscard]] constexpr Box hull(const Box& a, const Box& b) {
    return {hull(a.z, b.z), hull(a.y, b.y), hull(a.x, b.x)};
}

/// `box` with a margin along z and y, within `limits`, whose full width it takes.
[[nodiscard]] constexpr Box grownWithin(const Box& box, int margin, const Box& limits) {
    return {box.z.grown(margin).clippedTo(limits.z), box.y.grown(margin).clippedTo(limits.y), limits.x};
}

/// How far a stage has come through the planes of a box.
class PlaneCursor {
public:
    PlaneCursor() = default;
    explicit PlaneCursor(const Box& box) : m_box(box), m_ready(box.z.begin) {}

    [[nodiscard]] const Box& box() const { return m_box; }
    [[nodiscard]] int ready() const { return m_ready; }
    [[nodiscard]] bool finished() const { return m_ready == m_box.z.end; }
    [[nodiscard]] Range planesLeft() const { return {m_ready, m_box.z.end}; }

    /// Moves on to plane `end` at most, and returns the planes that it passed.
    Box advanceTo(int end) {
        const int begin = std::exchange(m_ready, std::clamp(end, m_ready, m_box.z.end));
        return {{begin, m_ready}, m_box.y, m_box.x};
    }

    /// Follows `source`, whose planes are `1 / sourcePlanesPerPlane` as thick, by `lag` planes; once the
    /// source has finished, so does this.
    Box follow(const PlaneCursor& source, int lag, int sourcePlanesPerPlane = 1) {
        return advanceTo(source.finished() ? m_box.z.end : source.ready() / sourcePlanesPerPlane - lag);
    }

    /// The cells of `side` whose last plane it has passed since it was at `earlier`.
    [[nodiscard]] Box cellsCompletedSince(const PlaneCursor& earlier, int side) const {
        Box cells = cellsCovering(m_box, side);
        cells.z = {earlier.m_ready / side, finished() ? cells.z.end : m_ready / side};
        return cells;
    }

private:
    Box m_box;
    int m_ready = 0;
};

} // namespace apr
