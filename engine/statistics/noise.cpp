#include "engine/statistics/noise.h"

#include "engine/statistics/float_voxels.h"
#include "engine/statistics/magnitudes.h"
#include "engine/statistics/moments.h"
#include "engine/statistics/tile_grid.h"
#include "engine/statistics/tile_noise.h"

#include <tbb/parallel_for.h>

namespace apr {
namespace {

constexpr int usualBands = 32;
constexpr int usualTiles = 512;
/// A stack that is mostly padding or masked gets a larger sample.
constexpr int largerSample = 16;
constexpr std::size_t leastUsableTiles = 16;
constexpr int profileBands = 4;
constexpr int profileTilesPerBand = 16;

constexpr double darkPercentile = 0.1;
/// The share of the true deviation that this percentile has among tiles of pure noise.
constexpr double percentileShare = 0.935;
/// The deviation of rounding to integers.
constexpr double leastIntegerNoise = 0.29;
constexpr double leastFloatNoiseShare = 0x1p-18;
/// Noise that was really measured needs only to exceed the rounding of the background, by a few steps.
constexpr double backgroundShare = 0x1p-3;

struct BandNoise {
    std::vector<TileNoise> tiles;
    /// Of the finite voxels in all sampled tiles, usable or not.
    float lowest = INFINITY;
    Magnitudes magnitudes;
};

void copyTile(const std::vector<float>& band, const TileGrid& grid, int column, std::span<float> out) {
    const Shape tile = grid.tile();
    for (int y = 0; y < tile.y; ++y) {
        std::copy_n(&band[std::size_t{1} * y * grid.rowLength() + column * tile.x], tile.x, &out[y * tile.x]);
    }
}

BandNoise measureBand(const Volume& volume, const Volume* mask, const TileGrid& grid, Band band,
                      int tileCount, int turn) {
    const std::vector<float> voxels = readAsFloats(volume, grid.box(band));
    const std::vector<float> maskVoxels = mask ? readAsFloats(*mask, grid.box(band)) : std::vector<float>();
    BandNoise result;
    std::vector<float> tile(grid.tile().count());
    std::vector<float> usable;
    usable.reserve(tile.size() * tileCount);
    for (int index = 0; index < tileCount; ++index) {
        const int column = spreadPosition(index, tileCount, grid.tilesAcross(), turn);
        if (mask) {
            copyTile(maskVoxels, grid, column, tile);
            if (std::ranges::count(tile, 0.0F) > 0) {
                continue;
            }
        }
        copyTile(voxels, grid, column, tile);
        for (const float voxel : tile) {
            result.lowest = std::isfinite(voxel) ? std::min(result.lowest, voxel) : result.lowest;
        }
        if (volume.type() == VoxelType::Float32) {
            result.magnitudes.add(tile);
        }
        if (showsNoise(tile, grid.tile())) {
            usable.insert(usable.end(), tile.begin(), tile.end());
        }
    }
    result.tiles = measureTiles(usable, grid.tile());
    return result;
}

std::vector<BandNoise> measureBands(const Volume& volume, const Volume* mask, const std::vector<Band>& bands,
                                    int tilesPerBand, const RunControl& control) {
    const TileGrid grid(volume.shape());
    std::vector<BandNoise> results(bands.size());
    tbb::parallel_for(0, static_cast<int>(bands.size()), [&](int index) {
        control.throwIfCancelled();
        results[index] = tbb::this_task_arena::isolate([&] {
            return measureBand(volume, mask, grid, bands[index], std::min(tilesPerBand, grid.tilesAcross()),
                               index);
        });
    });
    return results;
}

BandNoise pool(std::span<const BandNoise> bands) {
    BandNoise all;
    for (const BandNoise& band : bands) {
        all.tiles.insert(all.tiles.end(), band.tiles.begin(), band.tiles.end());
        all.lowest = std::min(all.lowest, band.lowest);
        all.magnitudes.add(band.magnitudes);
    }
    return all;
}

/// Sorts the tiles by `value`.
double darkPercentileOf(std::span<TileNoise> tiles, double TileNoise::* value) {
    std::ranges::sort(tiles, {}, value);
    const double rank = darkPercentile * static_cast<double>(tiles.size() - 1);
    const auto below = static_cast<std::size_t>(rank);
    const std::size_t above = std::min(below + 1, tiles.size() - 1);
    return std::lerp(tiles[below].*value, tiles[above].*value, rank - static_cast<double>(below));
}

/// Where the dark tiles are a group apart, the percentile is taken among them. That of all tiles lies too
/// high within the group: at its median if it is a fifth of the stack.
double darkDeviation(std::span<TileNoise> tiles) {
    constexpr double groupEnd = 1.15;
    constexpr double gapEnd = 1.3;
    const double ofAll = darkPercentileOf(tiles, &TileNoise::deviation);
    const auto countUpTo = [&](double factor) {
        return std::ranges::upper_bound(tiles, factor * ofAll, {}, &TileNoise::deviation) - tiles.begin();
    };
    const auto group = countUpTo(groupEnd);
    const bool standsApart = 4 * (countUpTo(gapEnd) - group) < group;
    return standsApart ? darkPercentileOf(tiles.first(group), &TileNoise::deviation) : ofAll;
}

/// Noise is alike in many tiles. What is left in the fading tails of a noiseless image is not.
bool isCommon(std::span<const TileNoise> tiles, double deviation) {
    constexpr double spread = 1.3;
    const auto isAlike = [deviation](const TileNoise& tile) {
        return tile.deviation > deviation / spread && tile.deviation < deviation * spread;
    };
    return 12 * std::ranges::count_if(tiles, isAlike) >= std::ssize(tiles);
}

/// `magnitude` is that of the floats whose rounding must not count as detail.
float leastNoise(VoxelType type, double magnitude) {
    return static_cast<float>(type == VoxelType::Float32
                                  ? std::max<double>(FLT_MIN, magnitude * leastFloatNoiseShare)
                                  : leastIntegerNoise);
}

NoiseEstimate estimateFrom(BandNoise sample, VoxelType type) {
    const double largest = sample.magnitudes.largestOrdinary();
    if (sample.tiles.empty()) {
        return {leastNoise(type, largest), std::isfinite(sample.lowest) ? sample.lowest : 0, false};
    }
    const double deviation = darkDeviation(sample.tiles);
    const double background = darkPercentileOf(sample.tiles, &TileNoise::mean);
    // However bright other parts are, they must not raise a noise that was really measured.
    const double magnitude = isCommon(sample.tiles, deviation)
                                 ? std::min(largest, backgroundShare * std::abs(background))
                                 : largest;
    return {static_cast<float>(
                std::clamp<double>(deviation / percentileShare, leastNoise(type, magnitude), FLT_MAX)),
            static_cast<float>(background), true};
}

} // namespace

NoiseEstimate estimateNoise(const Volume& volume, const Volume* mask, const RunControl& control) {
    const TileGrid grid(volume.shape());
    const auto measure = [&](const std::vector<Band>& bands, int tiles) {
        return pool(
            measureBands(volume, mask, bands, divideUp(tiles, static_cast<int>(bands.size())), control));
    };
    const std::vector<Band> usual = grid.sample(usualBands);
    BandNoise sample = measure(usual, usualTiles);
    if (sample.tiles.size() < leastUsableTiles) {
        const std::vector<Band> larger = grid.sample(usualBands * largerSample);
        if (larger.size() >= 2 * usual.size()) {
            // Both samples together stay within the share of the stack that may be read.
            const auto perPlane = static_cast<int>(std::ranges::count(larger, larger[0].plane, &Band::plane));
            const int planes = static_cast<int>(larger.size() - usual.size()) / perPlane;
            sample = measure(grid.spread(std::max(1, planes), perPlane), usualTiles * largerSample);
        }
    }
    return estimateFrom(std::move(sample), volume.type());
}

std::vector<PlaneNoise> noiseProfile(const Volume& volume, const Volume* mask, int maxPlanes,
                                     const RunControl& control) {
    const TileGrid grid(volume.shape());
    const int planeCount = std::clamp(maxPlanes, 1, grid.planes());
    const std::vector<Band> bands = grid.spread(planeCount, planeCount == 1 ? usualBands : profileBands);
    const std::vector<BandNoise> measured = measureBands(volume, mask, bands, profileTilesPerBand, control);
    const std::size_t perPlane = bands.size() / planeCount;
    std::vector<PlaneNoise> profile;
    for (std::size_t first = 0; first < bands.size(); first += perPlane) {
        profile.push_back({bands[first].plane,
                           estimateFrom(pool(std::span(measured).subspan(first, perPlane)), volume.type())});
    }
    return profile;
}

} // namespace apr
