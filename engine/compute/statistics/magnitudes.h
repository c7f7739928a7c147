#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace apr {

/// Counts finite values by their power of two.
class Magnitudes {
public:
    void add(std::span<const float> values);
    void add(const Magnitudes& other);

    /// The largest magnitude that belongs to the image, or 0. Left out are the top thousandth, such as hot
    /// pixels, and whatever lies far above the rest, such as a border that marks missing data.
    [[nodiscard]] double largestOrdinary() const;

private:
    /// By the exponent's bits. The first holds zero and subnormal numbers.
    std::array<std::int64_t, 256> m_counts{};
    float m_largest = 0;
};

} // namespace apr
