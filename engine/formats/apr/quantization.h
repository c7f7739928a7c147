#pragma once

#include "engine/base/particle_set.h"
#include "engine/base/run_control.h"

#include <vector>

namespace apr {

/// LibAPR's lossy coding of uint16 values, whose steps grow like shot noise.
class Quantization {
public:
    /// Finer steps would need codes of more than 16 bits.
    static constexpr float smallestFactor = 0.02F;
    static constexpr float largestFactor = 100.0F;

    Quantization(float factor, float background);

    /// What the writer uses: the background lies just below the darkest value of any channel.
    /// Throws SettingsError if checkFactor() does.
    [[nodiscard]] static Quantization forParticles(float factor, const ParticleSet& particles,
                                                   const RunControl& control = {});
    [[nodiscard]] static Quantization belowValue(float factor, std::uint16_t darkest);
    /// Throws SettingsError unless values of `type` can be quantized with `factor`.
    static void checkFactor(float factor, VoxelType type);

    [[nodiscard]] float factor() const { return m_factor; }
    [[nodiscard]] float background() const { return m_background; }

    [[nodiscard]] std::uint16_t encode(std::uint16_t value) const { return m_codes[value]; }
    [[nodiscard]] std::uint16_t decode(std::uint16_t code) const { return m_values[code]; }
    /// What a reader of the file gets for `value`.
    [[nodiscard]] std::uint16_t roundTrip(std::uint16_t value) const { return decode(encode(value)); }

    /// In place, on the bytes of uint16 items.
    void encodeAll(std::span<std::byte> values) const;
    void decodeAll(std::span<std::byte> codes) const;

private:
    float m_factor;
    float m_background;
    std::vector<std::uint16_t> m_codes;
    std::vector<std::uint16_t> m_values;
};

} // namespace apr
