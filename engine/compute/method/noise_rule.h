#pragma once

#include "engine/base/parameters.h"
#include "engine/compute/method/boundaries.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstdint>

namespace apr {

/// A NoiseCurve in a form whose squares neither overflow nor vanish in single precision.
class NoiseRule {
public:
    NoiseRule() = default;
    explicit NoiseRule(const NoiseCurve& curve)
        : m_dark(curve.dark),
          m_background(curve.background),
          m_span(static_cast<float>(std::clamp<double>(double{curve.top} - curve.background, 0, FLT_MAX))) {
        if (curve.dark > 0 && m_span > 0) {
            const double gain = curve.slope / curve.dark / curve.dark;
            m_gain = static_cast<float>(std::min<double>({gain, 1e30 / m_span, FLT_MAX}));
        }
    }

    /// The noise at `value` over the noise in the dark.
    [[nodiscard]] APR_HOST_DEVICE float growth(float value) const {
        return std::sqrt(1 + m_gain * smaller(larger(value - m_background, 0.0F), m_span));
    }
    [[nodiscard]] APR_HOST_DEVICE float at(float value) const { return m_dark * growth(value); }

    bool operator==(const NoiseRule&) const = default;

private:
    float m_dark = 0;
    float m_background = 0;
    float m_span = 0;
    float m_gain = 0;
};

/// How the mean of a cell becomes its stored value, where that is not plain rounding to the voxels' type.
struct ValueRule {
    NoiseRule noise;
    /// Q; 0 for no quantizing.
    float quantize = 0;
    /// Integer voxels get float32 values.
    bool keepsFractions = false;

    [[nodiscard]] APR_HOST_DEVICE bool isPlain() const { return quantize == 0 && !keepsFractions; }

    /// The largest power of two within 1.41 Q times the noise of the mean of `voxels` voxels; may be 0.
    [[nodiscard]] APR_HOST_DEVICE float step(float mean, float voxels) const {
        const float widest = smaller(1.41F * quantize * noise.at(mean) / std::sqrt(voxels), FLT_MAX);
        return std::bit_cast<float>(std::bit_cast<std::uint32_t>(widest) & 0x7F800000U);
    }

    /// Ties go to the even multiple, or whole counts would come out too bright on average.
    [[nodiscard]] APR_HOST_DEVICE static float roundToStep(float mean, float step) {
        const float rounded = rintf(mean / step) * step;
        // No step, one below the precision of floats, or a mean that is not finite.
        return fabsf(rounded) <= FLT_MAX ? rounded : mean;
    }

    bool operator==(const ValueRule&) const = default;
};

} // namespace apr
