#include "engine/formats/apr/quantization.h"

#include <algorithm>

namespace apr {

Quantization::Quantization(float factor, float background) : m_factor(factor), m_steps(1 << 15) {
    constexpr float readNoise = 1.6F;
    constexpr double countsPerPhoton = 2.0;
    for (int step = 0; step < std::ssize(m_steps); ++step) {
        // Rounds to float where LibAPR does, since the result is truncated and every reader must get the
        // same.
        const double root = factor * static_cast<float>(step) + 2 * readNoise;
        const auto value = static_cast<float>(
            (root * root / 4 - double{readNoise} * readNoise) * countsPerPhoton + background);
        m_steps[step] = static_cast<std::uint16_t>(std::clamp<float>(value, 0, UINT16_MAX));
    }
}

std::uint16_t Quantization::stepBelow(std::uint16_t value) const {
    // Values close to the largest take the step below it, which does not overflow.
    return *(std::upper_bound(m_steps.begin() + 1, m_steps.end(), std::min<int>(value, UINT16_MAX - 1)) - 1);
}

std::uint16_t Quantization::stepAbove(std::uint16_t value) const {
    return *std::lower_bound(m_steps.begin(), m_steps.end() - 1, value);
}

void Quantization::decodeAll(std::span<std::byte> codes) const {
    for (std::uint16_t& code : std::span(reinterpret_cast<std::uint16_t*>(codes.data()), codes.size() / 2)) {
        // Odd codes are negative steps, which stand for the background.
        code = m_steps[code % 2 == 0 ? code / 2 : 0];
    }
}

} // namespace apr
