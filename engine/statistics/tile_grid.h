#pragma once

#include "engine/core/geometry.h"

#include <array>
#include <vector>

namespace apr {

/// A row of tiles across one plane.
struct Band {
    int plane = 0;
    int index = 0;
};

/// Cuts a volume into tiles of its two fastest axes longer than 1, and picks samples of them by shape alone.
class TileGrid {
public:
    explicit TileGrid(Shape shape);

    /// 1 × 32 × 32, or less in a small image, or one row of a line.
    [[nodiscard]] Shape tile() const { return m_tile; }
    [[nodiscard]] int planes() const { return m_lengths[0]; }
    [[nodiscard]] int rowLength() const { return m_lengths[2]; }
    [[nodiscard]] int tilesAcross() const { return rowLength() / m_tile.x; }
    [[nodiscard]] int bandsPerPlane() const { return m_lengths[1] / m_tile.y; }
    /// Packed, its voxels are tile().y rows of rowLength().
    [[nodiscard]] Box box(Band band) const;

    /// Bands spread over as few planes as will do: a twentieth of the stack or `limit` bands, whichever is
    /// less, but enough for a percentile.
    [[nodiscard]] std::vector<Band> sample(int limit) const;
    /// `perPlane` bands, or all there are, of `planeCount` evenly spaced planes; plane by plane.
    [[nodiscard]] std::vector<Band> spread(int planeCount, int perPlane) const;

private:
    /// The volume's axis that serves as planes, rows and columns.
    std::array<int, 3> m_axes{0, 1, 2};
    std::array<int, 3> m_lengths{};
    Shape m_tile;
};

/// Item `index` of `count` spread over `length`, one in each equal part. `turn` moves them within their parts
/// so that successive turns cover the gaps.
[[nodiscard]] int spreadPosition(int index, int count, int length, int turn = 0);

} // namespace apr
