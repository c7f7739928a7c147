#include "engine/jobs/verify/error_totals.h"

#include "engine/jobs/verify/voxel_sums.h"

namespace apr {
namespace {

template <class Voxel>
APR_ALSO_FOR_AVX2 Differences differencesOf(const Voxel* source, const Voxel* reconstruction,
                                            std::size_t count) {
    Voxel lowest = std::numeric_limits<Voxel>::max();
    Voxel highest = std::numeric_limits<Voxel>::lowest();
    std::conditional_t<std::is_integral_v<Voxel>, Voxel, double> largest = 0;
    std::conditional_t<std::is_integral_v<Voxel>, std::uint64_t, double> squares = 0;
    double skipped = 0;
    if constexpr (std::is_integral_v<Voxel>) {
        for (std::size_t i = 0; i < count; ++i) {
            const Voxel a = source[i];
            const Voxel b = reconstruction[i];
            const Voxel error = a > b ? a - b : b - a;
            squares += std::uint32_t{error} * error;
            largest = std::max(largest, error);
            lowest = std::min(lowest, a);
            highest = std::max(highest, a);
        }
    } else {
        for (std::size_t i = 0; i < count; ++i) {
            if (!std::isfinite(source[i])) {
                ++skipped;
                continue;
            }
            const double error = std::abs(double{source[i]} - reconstruction[i]);
            squares += error * error;
            largest = std::max(largest, error);
            lowest = std::min(lowest, source[i]);
            highest = std::max(highest, source[i]);
        }
    }
    return {static_cast<double>(count) - skipped, static_cast<double>(squares), static_cast<double>(largest),
            static_cast<double>(lowest), static_cast<double>(highest)};
}

} // namespace

template <class Voxel>
void ErrorTotals::addVoxels(const Voxel* source, const Voxel* reconstruction, std::size_t count) {
    addDifferences(differencesOf(source, reconstruction, count));
}

void ErrorTotals::addDifferences(const Differences& more) {
    m_all = {m_all.count + more.count, m_all.squares + more.squares, std::max(m_all.largest, more.largest),
             std::min(m_all.lowest, more.lowest), std::max(m_all.highest, more.highest)};
}

template void ErrorTotals::addVoxels(const std::uint8_t*, const std::uint8_t*, std::size_t);
template void ErrorTotals::addVoxels(const std::uint16_t*, const std::uint16_t*, std::size_t);
template void ErrorTotals::addVoxels(const float*, const float*, std::size_t);

void ErrorTotals::merge(const ErrorTotals& other) {
    addDifferences(other.m_all);
    places.merge(other.places);
}

MeasuredError ErrorTotals::measured() const {
    if (m_all.squares == 0) {
        return {0.0, 0.0, std::numeric_limits<double>::infinity()};
    }
    const double rmse = std::sqrt(m_all.squares / m_all.count);
    return {rmse, m_all.largest, 20 * std::log10((m_all.highest - m_all.lowest) / rmse)};
}

} // namespace apr
