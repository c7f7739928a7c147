#include "engine/compute/statistics/magnitudes.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace apr {
namespace {

constexpr int mantissaBits = 23;
constexpr int exponentBias = 127;
/// So many octaves with next to no value part the image from what is not.
constexpr int gapOctaves = 5;

} // namespace

void Magnitudes::add(std::span<const float> values) {
    for (const float value : values) {
        if (std::isfinite(value)) {
            ++m_counts[std::bit_cast<std::uint32_t>(std::abs(value)) >> mantissaBits];
            m_largest = std::max(m_largest, std::abs(value));
        }
    }
}

void Magnitudes::add(const Magnitudes& other) {
    std::ranges::transform(m_counts, other.m_counts, m_counts.begin(), std::plus());
    m_largest = std::max(m_largest, other.m_largest);
}

double Magnitudes::largestOrdinary() const {
    const std::int64_t total = std::accumulate(m_counts.begin() + 1, m_counts.end(), std::int64_t{0});
    const std::int64_t few = total / 1000;
    std::int64_t seen = 0;
    for (int exponent = 1; total > 0; ++exponent) {
        seen += m_counts[exponent];
        const auto above = std::span(m_counts).subspan(exponent + 1);
        const auto next = above.first(std::min<std::size_t>(gapOctaves, above.size()));
        const std::int64_t nextCount = std::accumulate(next.begin(), next.end(), std::int64_t{0});
        if (total - seen <= few || (seen > 10 * few && nextCount <= few)) {
            return std::min<double>(m_largest, std::ldexp(1.0, exponent + 1 - exponentBias));
        }
    }
    return 0;
}

} // namespace apr
