#pragma once

#include "engine/base/geometry.h"

#include <span>
#include <vector>

namespace apr {

/// Clipped statistics of one patch.
struct PatchNoise {
    /// Of the differences between neighbours, scaled to that of a voxel.
    double deviation = 0;
    double mean = 0;
};

/// False for packed voxels with a non-finite value or a constant square: padding and saturation say nothing
/// about noise. Scattered counts on a constant background are noise, though, and give true.
[[nodiscard]] bool showsNoise(std::span<const float> voxels, Shape patch);

/// Appends the differences within disjoint 2×2 voxels, or pairs of a line. They cancel smooth structure, and
/// have the noise of one voxel.
void appendDifferences(const float* voxels, Shape patch, std::vector<float>& out);

/// The deviation of noise among which there are outliers.
[[nodiscard]] double clippedDeviation(std::span<const float> values);

/// For packed patches, one after the other.
[[nodiscard]] std::vector<PatchNoise> measurePatches(std::span<const float> patches, Shape patch);

struct Extremes {
    float lowest;
    float highest;
};

/// With no finite value, the lowest is infinity and the highest its negative.
[[nodiscard]] Extremes finiteExtremes(std::span<const float> values);

} // namespace apr
