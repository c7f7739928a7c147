#include "engine/verify/error_totals.h"

namespace apr {
namespace {

constexpr std::size_t listedPlaces = 10;
/// In voxels, along any axis.
constexpr int leastDistance = 16;

double sizeOf(const ErrorPlace& place) {
    return std::abs(place.smoothedError);
}

bool areClose(const ErrorPlace& a, const ErrorPlace& b) {
    return a.time == b.time &&
           std::max({std::abs(a.z - b.z), std::abs(a.y - b.y), std::abs(a.x - b.x)}) < leastDistance;
}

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

void ErrorTotals::addPlaces(const SumGrid& source, const SumGrid& reconstruction, Shape shape, int time) {
    constexpr int side = 1 << smoothingShift;
    // Cells with fewer voxels, at the edge, count for less: their noise cancels less.
    const double fullCount = std::min(side, shape.z) * std::min(side, shape.y) * std::min(side, shape.x);
    const auto centre = [](int cell, int length) { return std::min(cell * side + side / 2, length - 1); };
    double bar = smallestListed();
    for (int z = source.box.z.begin; z < source.box.z.end; ++z) {
        for (int y = source.box.y.begin; y < source.box.y.end; ++y) {
            const VoxelSum* wanted = source.row(z, y);
            const VoxelSum* stored = reconstruction.row(z, y);
            for (int x = 0; x < source.box.x.end; ++x) {
                const double error = (wanted[x].total - stored[x].mean() * wanted[x].count) / fullCount;
                if (std::abs(error) > bar) {
                    addPlace({time, centre(z, shape.z), centre(y, shape.y), centre(x, shape.x), error});
                    bar = smallestListed();
                }
            }
        }
    }
}

double ErrorTotals::smallestListed() const {
    return m_places.size() < listedPlaces ? 0.0 : sizeOf(m_places.back());
}

void ErrorTotals::addPlace(const ErrorPlace& place) {
    const auto isClose = [&](const ErrorPlace& other) { return areClose(place, other); };
    const auto isSmaller = [&](const ErrorPlace& other) { return sizeOf(other) < sizeOf(place); };
    if (std::any_of(m_places.begin(), std::ranges::find_if(m_places, isSmaller), isClose)) {
        return;
    }
    std::erase_if(m_places, isClose);
    m_places.insert(std::ranges::find_if(m_places, isSmaller), place);
    m_places.resize(std::min(m_places.size(), listedPlaces));
}

void ErrorTotals::merge(const ErrorTotals& other) {
    addDifferences(other.m_all);
    for (const ErrorPlace& place : other.m_places) {
        addPlace(place);
    }
}

MeasuredError ErrorTotals::measured() const {
    if (m_all.squares == 0) {
        return {0.0, 0.0, std::numeric_limits<double>::infinity()};
    }
    const double rmse = std::sqrt(m_all.squares / m_all.count);
    return {rmse, m_all.largest, 20 * std::log10((m_all.highest - m_all.lowest) / rmse)};
}

} // namespace apr
