#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace apr {

/// Decodes the lossy square-root coding of uint16 values that LibAPR and release 1.0 write.
class Quantization {
public:
    Quantization(float factor, float background);

    [[nodiscard]] float factor() const { return m_factor; }

    /// The nearest values that the coding can hold on either side of `value`, or else its outermost one.
    [[nodiscard]] std::uint16_t stepBelow(std::uint16_t value) const;
    [[nodiscard]] std::uint16_t stepAbove(std::uint16_t value) const;

    /// In place, on the bytes of uint16 items.
    void decodeAll(std::span<std::byte> codes) const;

private:
    float m_factor;
    /// The value of each step. It never falls.
    std::vector<std::uint16_t> m_steps;
};

} // namespace apr
