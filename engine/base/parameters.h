#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>

namespace apr {

/// What the gradient, intensity and local intensity scale depend on (steps 1 to 4).
struct FieldParameters {
    /// λ.
    float smoothing = 3.0F;
    /// 1 to 6.
    int window = 2;
    /// h along z, y and x. Not the voxel size.
    std::array<float, 3> spacing{1.0F, 1.0F, 1.0F};
    bool constantScale = false;

    bool operator==(const FieldParameters&) const = default;
};

/// What all channels share.
struct MethodParameters {
    FieldParameters fields;
    /// E.
    float relativeError = 0.1F;
    bool splitBoundary = false;

    bool operator==(const MethodParameters&) const = default;
};

/// How the noise grows with brightness: σ(v)² = dark² + slope · (clamp(v, background, top) − background).
struct NoiseCurve {
    /// 0 where there is no noise, as in labels and masks.
    float dark = 0;
    float background = 0;
    double slope = 0;
    float top = 0;

    [[nodiscard]] double at(double value) const {
        return std::sqrt(double{dark} * dark +
                         slope * std::max(0.0, std::min<double>(value, top) - background));
    }
    bool operator==(const NoiseCurve&) const = default;
};

/// K of the guard by default, and the K by which lost places are counted.
inline constexpr float defaultGuard = 5.5F;

/// One channel's thresholds, in the units of its voxels.
struct Thresholds {
    static constexpr float noIntensityThreshold = std::numeric_limits<float>::lowest();

    float intensity = noIntensityThreshold;
    float gradient = 0.0F;
    /// Always positive.
    float scaleFloor = 1.0F;
    float scaleCutoff = 0.0F;

    /// Shared by the time points of a series. A threshold that follows it is given for the dark.
    NoiseCurve seriesNoise = {};
    bool gradientFollowsNoise = false;
    bool scaleFloorFollowsNoise = false;

    /// K; empty if the guard is off.
    std::optional<float> guard = {};
    /// The guard alone places the particles, and steps 1 to 5 are skipped.
    bool guardOnly = false;
    /// Of the time point that is converted. The guard and quantizing use it.
    NoiseCurve ownNoise = {};

    bool operator==(const Thresholds&) const = default;
};

} // namespace apr
