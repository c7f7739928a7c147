#include "engine/compute/statistics/patch_grid.h"

#include <cmath>
#include <numbers>

namespace apr {
namespace {

constexpr int patchSide = 32;
/// As many differences as a square patch has.
constexpr int linePatchLength = 512;
/// With ten strata, a dark fifth of the stack fills the 10th percentile.
constexpr int leastStrata = 10;
/// The slope of the noise curve needs bright patches too. Single images get fewer, as a series has thousands.
constexpr int leastPatches = 512;
constexpr int leastPatchesOfImage = 128;
constexpr int stackShare = 20;

} // namespace

int spreadPosition(int index, int count, int length, int turn) {
    const auto begin = static_cast<int>(std::int64_t{index} * length / count);
    const auto end = static_cast<int>(std::int64_t{index + 1} * length / count);
    const double phase = std::fmod(0.5 + turn * std::numbers::phi, 1.0);
    return begin + static_cast<int>(phase * (end - begin));
}

PatchGrid::PatchGrid(Shape shape) {
    const std::array lengths{shape.z, shape.y, shape.x};
    std::ranges::stable_partition(m_axes, [&](int axis) { return lengths[axis] == 1; });
    std::ranges::transform(m_axes, m_lengths.begin(), [&](int axis) { return lengths[axis]; });
    m_patch.y = std::min(patchSide, m_lengths[1]);
    m_patch.x = std::min(m_patch.y == 1 ? linePatchLength : patchSide, m_lengths[2]);
}

Box PatchGrid::box(Stripe stripe) const {
    std::array<Range, 3> ranges;
    ranges[m_axes[0]] = {stripe.plane, stripe.plane + 1};
    ranges[m_axes[1]] = {stripe.index * m_patch.y, (stripe.index + 1) * m_patch.y};
    ranges[m_axes[2]] = {0, rowLength()};
    return {ranges[0], ranges[1], ranges[2]};
}

std::vector<Stripe> PatchGrid::sample(int limit) const {
    const std::int64_t share = std::int64_t{planes()} * stripesPerPlane() / stackShare;
    const int least =
        std::max(leastStrata, divideUp(planes() > 1 ? leastPatches : leastPatchesOfImage, patchesAcross()));
    const int stripes = std::max(least, static_cast<int>(std::min<std::int64_t>(limit, share)));
    // A compressed plane is often decoded whole, so the planes keep to the share as well.
    const int sparingPlanes =
        std::clamp(planes() / stackShare, leastStrata, std::max(leastStrata, stripes / 2));
    const int planeCount = std::min(planes(), std::max(sparingPlanes, divideUp(stripes, stripesPerPlane())));
    return spread(planeCount, std::max(1, stripes / planeCount));
}

std::vector<Stripe> PatchGrid::spread(int planeCount, int perPlane, bool staggered) const {
    perPlane = std::min(perPlane, stripesPerPlane());
    std::vector<Stripe> stripes;
    for (int plane = 0; plane < planeCount; ++plane) {
        for (int stripe = 0; stripe < perPlane; ++stripe) {
            stripes.push_back({spreadPosition(plane, planeCount, planes()),
                               spreadPosition(stripe, perPlane, stripesPerPlane(), staggered ? plane : 0)});
        }
    }
    return stripes;
}

} // namespace apr
