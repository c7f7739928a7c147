#pragma once

#include "engine/base/geometry.h"

#include <array>
#include <vector>

namespace apr {

/// A row of patches across one plane.
struct Stripe {
    int plane = 0;
    int index = 0;
};

/// Cuts a volume into patches of its two fastest axes longer than 1, and picks samples of them by shape
/// alone.
class PatchGrid {
public:
    explicit PatchGrid(Shape shape);

    /// 1 × 32 × 32, or less in a small image, or one row of a line.
    [[nodiscard]] Shape patch() const { return m_patch; }
    [[nodiscard]] int planes() const { return m_lengths[0]; }
    [[nodiscard]] int rowLength() const { return m_lengths[2]; }
    [[nodiscard]] int patchesAcross() const { return rowLength() / m_patch.x; }
    [[nodiscard]] int stripesPerPlane() const { return m_lengths[1] / m_patch.y; }
    /// Packed, its voxels are patch().y rows of rowLength().
    [[nodiscard]] Box box(Stripe stripe) const;

    /// Stripes spread over as few planes as will do: a twentieth of the stack or `limit` stripes, whichever
    /// is less, but enough for a percentile.
    [[nodiscard]] std::vector<Stripe> sample(int limit) const;
    /// `perPlane` stripes, or all there are, of `planeCount` evenly spaced planes; plane by plane. If
    /// `staggered`, each plane has other stripes than the last.
    [[nodiscard]] std::vector<Stripe> spread(int planeCount, int perPlane, bool staggered = true) const;

private:
    /// The volume's axis that serves as planes, rows and columns.
    std::array<int, 3> m_axes{0, 1, 2};
    std::array<int, 3> m_lengths{};
    Shape m_patch;
};

/// Item `index` of `count` spread over `length`, one in each equal part. `turn` moves them within their parts
/// so that successive turns cover the gaps.
[[nodiscard]] int spreadPosition(int index, int count, int length, int turn = 0);

} // namespace apr
