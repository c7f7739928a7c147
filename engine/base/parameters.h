#pragma once

#include <array>
#include <limits>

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

/// One channel's thresholds, in the units of its voxels.
struct Thresholds {
    static constexpr float noIntensityThreshold = std::numeric_limits<float>::lowest();

    float intensity = noIntensityThreshold;
    float gradient = 0.0F;
    /// Always positive.
    float scaleFloor = 1.0F;
    float scaleCutoff = 0.0F;

    bool operator==(const Thresholds&) const = default;
};

} // namespace apr
