#pragma once

#include "engine/base/geometry.h"
#include "engine/tuning/settings/settings.h"

#include <vector>

namespace apr {

/// Everything known about one voxel.
struct Probe {
    float value = 0;
    float reconstructed = 0;
    int level = 1;
    float gradient = 0;
    float intensity = 0;
    float scale = 0;
    /// As SliceImage::provisional.
    bool provisional = false;
};

/// Of the finite values in a sample of a layer.
struct Histogram {
    /// The outer edges of the first and last bin; `lowest < highest`. They suit a threshold's slider too.
    float lowest = 0;
    float highest = 1;
    /// The bins are of equal width in the logarithm, and values below `lowest` count in the first.
    bool logarithmic = false;
    std::vector<std::uint64_t> counts;
    /// The 0.1th and 99.9th percentile, for automatic contrast; `lowPercentile < highPercentile`.
    float lowPercentile = 0;
    float highPercentile = 1;
};

struct ParticleCounts {
    /// Indexed by level, 0 to the finest.
    std::vector<std::uint64_t> perLevel;
    std::uint64_t total = 0;
    double voxelsPerParticle = 1;
    /// Otherwise an estimate from sampled crops.
    bool exact = false;
};

/// What one time point would cost. Always an estimate, until the file is written and verified.
struct CostEstimate {
    /// With the tree.
    std::uint64_t fileBytes = 0;
    /// Of the uncompressed voxels.
    std::uint64_t rawBytes = 0;
    /// The root mean square of reconstruction minus original, for the channel asked about. Dropping the noise
    /// alone makes it about one σ.
    double rmsError = 0;
    /// The same with each voxel's error in units of the noise at its brightness.
    double rmsInNoise = 0;
};

/// From a few small crops, while the figures proper take long.
struct FirstEstimate {
    ParticleCounts counts;
    CostEstimate cost;
    Histogram gradient;
    Histogram intensity;
    Histogram scale;
};

/// A block of 8×8×8 voxels in which the stored values hide something that stands out from the noise.
struct LostPlace {
    /// The first voxel of the 2×2×2 that lose most.
    int z = 0;
    int y = 0;
    int x = 0;
    /// By how many times the noise the stored value misses the limits that the noise explains. It is negative
    /// if the reconstruction is too dark, and infinite if it hides voxels that are not finite.
    float excess = 0;
};

struct LostPlaces {
    static constexpr int mostListed = 10000;

    std::uint64_t count = 0;
    /// Otherwise the count is an estimate, and the places are those of sampled crops.
    bool exact = false;
    /// The worst first.
    std::vector<LostPlace> worst;
};

/// A point on the curve of error against file size.
struct TradeOff {
    /// The current settings with this point's thresholds and guard made explicit, and no target ratio.
    Settings settings;
    double voxelsPerParticle = 1;
    CostEstimate cost;
};

/// A volume small enough for the graphics card. A value is the maximum of `step` voxels along each axis.
struct ReducedVolume {
    Shape shape;
    Shape step;
    std::vector<float> values;
    /// A large stack was sampled: planes were skipped, or coarse cells may differ from the file.
    bool provisional = false;
};

struct ParticlePoint {
    /// The cell's centre, in voxels; the first voxel's is 0.
    float z = 0;
    float y = 0;
    float x = 0;
    float value = 0;
    int level = 1;
};

struct ParticleCloud {
    std::vector<ParticlePoint> points;
    /// Of which `points` is an even sample, if it is more.
    std::uint64_t total = 0;
    /// The points come from sampled crops of a large stack.
    bool provisional = false;
};

} // namespace apr
