#include "engine/statistics/tile_grid.h"

#include <cmath>
#include <numbers>

namespace apr {
namespace {

constexpr int tileSide = 32;
/// As many differences as a square tile has.
constexpr int lineTileLength = 512;
/// With ten strata, a dark fifth of the stack fills the 10th percentile.
constexpr int leastStrata = 10;
constexpr int leastTiles = 128;
constexpr int stackShare = 20;

} // namespace

int spreadPosition(int index, int count, int length, int turn) {
    const auto begin = static_cast<int>(std::int64_t{index} * length / count);
    const auto end = static_cast<int>(std::int64_t{index + 1} * length / count);
    const double phase = std::fmod(0.5 + turn * std::numbers::phi, 1.0);
    return begin + static_cast<int>(phase * (end - begin));
}

TileGrid::TileGrid(Shape shape) {
    const std::array lengths{shape.z, shape.y, shape.x};
    std::ranges::stable_partition(m_axes, [&](int axis) { return lengths[axis] == 1; });
    std::ranges::transform(m_axes, m_lengths.begin(), [&](int axis) { return lengths[axis]; });
    m_tile.y = std::min(tileSide, m_lengths[1]);
    m_tile.x = std::min(m_tile.y == 1 ? lineTileLength : tileSide, m_lengths[2]);
}

Box TileGrid::box(Band band) const {
    std::array<Range, 3> ranges;
    ranges[m_axes[0]] = {band.plane, band.plane + 1};
    ranges[m_axes[1]] = {band.index * m_tile.y, (band.index + 1) * m_tile.y};
    ranges[m_axes[2]] = {0, rowLength()};
    return {ranges[0], ranges[1], ranges[2]};
}

std::vector<Band> TileGrid::sample(int limit) const {
    const std::int64_t share = std::int64_t{planes()} * bandsPerPlane() / stackShare;
    const int least = std::max(leastStrata, divideUp(leastTiles, tilesAcross()));
    const int bands = std::max(least, static_cast<int>(std::min<std::int64_t>(limit, share)));
    // A compressed plane is often decoded whole, so the planes keep to the share as well.
    const int sparingPlanes =
        std::clamp(planes() / stackShare, leastStrata, std::max(leastStrata, bands / 2));
    const int planeCount = std::min(planes(), std::max(sparingPlanes, divideUp(bands, bandsPerPlane())));
    return spread(planeCount, std::max(1, bands / planeCount));
}

std::vector<Band> TileGrid::spread(int planeCount, int perPlane) const {
    perPlane = std::min(perPlane, bandsPerPlane());
    std::vector<Band> bands;
    for (int plane = 0; plane < planeCount; ++plane) {
        for (int band = 0; band < perPlane; ++band) {
            bands.push_back({spreadPosition(plane, planeCount, planes()),
                             spreadPosition(band, perPlane, bandsPerPlane(), plane)});
        }
    }
    return bands;
}

} // namespace apr
