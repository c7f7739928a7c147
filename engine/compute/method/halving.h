#pragma once

#include "engine/compute/method/smoothing.h"

// Step 2 and the first half of step 3: from 2×2×2 smoothed voxels to one cell.

namespace apr {

/// 1 / (2h) along each axis.
struct SlopeWeights {
    float z = 0.5F;
    float y = 0.5F;
    float x = 0.5F;
};

/// Where a segment's output lies in a smoothed row. Even voxels come first and odd ones after them, so that
/// halving needs no shuffles.
APR_HOST_DEVICE constexpr int columnOfOutput(int output) {
    return output / 2 + (output % 2 == 0 ? segmentOutputs / 2 : 0);
}

struct HalvedCell {
    float gradient;
    float mean;
};

/// Keeps the sums of step 4 finite. Beyond it the scale comes out low, which only keeps more particles.
inline constexpr float largestIntensity = 0x1p120F;

/// `smoothed(z, y, x)` takes offsets from −1 to 2 from the cell's first voxel.
template <class Voxel, class Smoothed>
APR_HOST_DEVICE HalvedCell halveCell(const Smoothed& smoothed, SlopeWeights weights) {
    // Squares of float data may overflow or vanish in single precision.
    using Square = std::conditional_t<std::is_floating_point_v<Voxel>, double, float>;
    const auto squaredSlope = [&](int z, int y, int x) {
        const Square alongX = Square{smoothed(z, y, x + 1) - smoothed(z, y, x - 1)} * weights.x;
        const Square alongY = Square{smoothed(z, y + 1, x) - smoothed(z, y - 1, x)} * weights.y;
        const Square alongZ = Square{smoothed(z + 1, y, x) - smoothed(z - 1, y, x)} * weights.z;
        return std::fma(alongZ, alongZ, std::fma(alongY, alongY, alongX * alongX));
    };
    const auto steepestInPlane = [&](int z) {
        return larger(larger(squaredSlope(z, 0, 0), squaredSlope(z, 0, 1)),
                      larger(squaredSlope(z, 1, 0), squaredSlope(z, 1, 1)));
    };
    const auto sumInPlane = [&](int z) {
        return (smoothed(z, 0, 0) + smoothed(z, 0, 1)) + (smoothed(z, 1, 0) + smoothed(z, 1, 1));
    };
    const auto gradient = static_cast<float>(std::sqrt(larger(steepestInPlane(0), steepestInPlane(1))));
    const float mean = (sumInPlane(0) + sumInPlane(1)) * 0.125F;
    if constexpr (std::is_floating_point_v<Voxel>) {
        constexpr float unscale = 1 / smoothingScale<Voxel>;
        return {smaller(gradient * unscale, FLT_MAX),
                larger(-largestIntensity, smaller(mean * unscale, largestIntensity))};
    } else {
        return {gradient, mean};
    }
}

} // namespace apr
