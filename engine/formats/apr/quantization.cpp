#include "engine/formats/apr/quantization.h"

#include "engine/base/errors.h"

#include <fmt/format.h>
#include <tbb/blocked_range.h>
#include <tbb/parallel_reduce.h>

#include <cmath>

namespace apr {
namespace {

constexpr int largestValue = 65535;
constexpr float readNoise = 1.6F;
constexpr double readVariance = double{readNoise} * readNoise;
constexpr double countsPerPhoton = 2.0;

/// Rounds to float where LibAPR does, since the result is truncated and every reader must get the same.
float valueOfStep(int step, float factor, float background) {
    const double root = factor * static_cast<float>(step) + 2 * readNoise;
    return static_cast<float>((root * root / 4 - readVariance) * countsPerPhoton + background);
}

int stepOfValue(int value, float factor, float background) {
    const double photons = std::max(value - double{background}, 0.0) / countsPerPhoton;
    const double step = 2 * (std::sqrt(photons + readVariance) - readNoise) / factor;
    return static_cast<int>(std::lround(std::min(step, largestValue / 2.0 - 0.5)));
}

std::uint16_t darkestValue(const CellList& cells, int channel, const RunControl& control) {
    constexpr std::uint64_t batch = 1 << 17;
    return tbb::parallel_reduce(
        tbb::blocked_range<std::uint64_t>(0, cells.size(), batch), std::uint16_t{largestValue},
        [&](const auto& range, std::uint16_t darkest) {
            control.throwIfCancelled();
            std::vector<std::uint16_t> values(range.size());
            cells.readValues(channel, range.begin(), std::as_writable_bytes(std::span(values)));
            return std::min(darkest, std::ranges::min(values));
        },
        [](std::uint16_t a, std::uint16_t b) { return std::min(a, b); }, tbb::simple_partitioner());
}

void translate(std::span<std::byte> bytes, const std::vector<std::uint16_t>& table) {
    for (std::uint16_t& item : std::span(reinterpret_cast<std::uint16_t*>(bytes.data()), bytes.size() / 2)) {
        item = table[item];
    }
}

} // namespace

Quantization::Quantization(float factor, float background)
    : m_factor(factor), m_background(background), m_codes(largestValue + 1), m_values(largestValue + 1) {
    for (int i = 0; i <= largestValue; ++i) {
        // Odd codes are negative steps, which stand for the background.
        const float value = i % 2 == 0 ? valueOfStep(i / 2, factor, background) : background;
        m_values[i] = static_cast<std::uint16_t>(std::clamp<float>(value, 0, largestValue));
        // LibAPR would wrap a value that decodes to more than 16 bits round to black.
        const int step = stepOfValue(i, factor, background);
        const bool overflows = step > 0 && valueOfStep(step, factor, background) > largestValue;
        m_codes[i] = static_cast<std::uint16_t>(2 * (overflows ? step - 1 : step));
    }
}

Quantization Quantization::forParticles(float factor, const ParticleSet& particles,
                                        const RunControl& control) {
    checkFactor(factor, particles.type);
    std::uint16_t darkest = largestValue;
    for (int channel = 0; channel < particles.channelCount; ++channel) {
        darkest = std::min(darkest, darkestValue(*particles.particles, channel, control));
    }
    return belowValue(factor, darkest);
}

Quantization Quantization::belowValue(float factor, std::uint16_t darkest) {
    return {factor, std::max(static_cast<float>(darkest) - 1, 0.0F)};
}

void Quantization::encodeAll(std::span<std::byte> values) const {
    translate(values, m_codes);
}

void Quantization::decodeAll(std::span<std::byte> codes) const {
    translate(codes, m_values);
}

void Quantization::checkFactor(float factor, VoxelType type) {
    if (!(factor >= smallestFactor) || factor > largestFactor) {
        throw SettingsError(fmt::format("the quantization step must be between {} and {}, not {}",
                                        smallestFactor, largestFactor, factor));
    }
    if (type != VoxelType::UInt16) {
        throw SettingsError(fmt::format("only uint16 values can be quantized, not {}", voxelTypeName(type)));
    }
}

} // namespace apr
