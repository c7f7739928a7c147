#pragma once

#include "engine/base/parameters.h"
#include "engine/compute/method/noise_rule.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace apr {

inline constexpr std::uint8_t flatLevel = 1;

/// What keeps a cell from asking for fine particles.
enum Suppression : std::uint8_t {
    ByIntensityThreshold = 1,
    ByGradientThreshold = 2,
    /// The scale is below the floor, which damps the cell's detail without dropping it.
    ByScaleFloor = 4,
    ByScaleCutoff = 8,
    /// The mask is no part of LevelRule.
    ByMask = 16
};

/// Step 5 for one channel.
class LevelRule {
public:
    LevelRule(const MethodParameters& method, const Thresholds& thresholds, int finestLevel)
        : m_intensityThreshold(thresholds.intensity),
          m_gradientThreshold(thresholds.gradient),
          m_scaleFloor(thresholds.scaleFloor),
          m_scaleCutoff(thresholds.scaleCutoff),
          m_noise(thresholds.seriesNoise),
          m_gradientFollows(thresholds.gradientFollowsNoise),
          m_floorFollows(thresholds.scaleFloorFollowsNoise),
          m_demandFactor(std::ldexp(std::ranges::min(method.fields.spacing), finestLevel) /
                         method.relativeError),
          m_highestLevel(finestLevel - 1) {}

    /// The sum of the Suppression flags that apply to a cell.
    [[nodiscard]] APR_HOST_DEVICE int suppression(float gradient, float intensity, float scale) const {
        const float floor = scaleFloorAt(intensity);
        const float weakest = m_gradientThreshold * (m_gradientFollows ? m_noise.growth(intensity) : 1);
        return (intensity <= m_intensityThreshold ? ByIntensityThreshold : 0) |
               (gradient < weakest ? ByGradientThreshold : 0) | (scale < floor ? ByScaleFloor : 0) |
               (scale < smaller(m_scaleCutoff, floor) ? ByScaleCutoff : 0);
    }

    [[nodiscard]] APR_HOST_DEVICE std::uint8_t requiredLevel(float gradient, float intensity,
                                                             float scale) const {
        const float demand = gradient / larger(scale, scaleFloorAt(intensity)) * m_demandFactor;
        int level = smaller(floorLog2(demand), m_highestLevel);
        level = gradient == 0 ? 0 : level;
        level = (suppression(gradient, intensity, scale) & ~ByScaleFloor) != 0 ? 0 : level;
        return static_cast<std::uint8_t>(larger<int>(level, flatLevel));
    }

private:
    [[nodiscard]] APR_HOST_DEVICE float scaleFloorAt(float intensity) const {
        return m_scaleFloor * (m_floorFollows ? m_noise.growth(intensity) : 1);
    }
    /// From the exponent bits, as log2 rounds differently from library to library.
    APR_HOST_DEVICE static int floorLog2(float positive) {
        return (std::bit_cast<int>(positive) >> 23) - 127;
    }

    float m_intensityThreshold;
    float m_gradientThreshold;
    float m_scaleFloor;
    float m_scaleCutoff;
    NoiseRule m_noise;
    bool m_gradientFollows;
    bool m_floorFollows;
    float m_demandFactor;
    int m_highestLevel;
};

} // namespace apr
