#include "engine/jobs/verify/error_measures.h"

#include "engine/jobs/verify/voxel_sums.h"

#include <array>

namespace apr {
namespace {

constexpr std::size_t listedPlaces = 10;
/// In voxels, along any axis.
constexpr int leastDistance = 16;
constexpr int blockSide = 4;

double sizeOf(const ErrorPlace& place) {
    return std::abs(place.inNoise);
}

bool areClose(const ErrorPlace& a, const ErrorPlace& b) {
    return a.time == b.time &&
           std::max({std::abs(a.z - b.z), std::abs(a.y - b.y), std::abs(a.x - b.x)}) < leastDistance;
}

/// The weight comes first, so that no difference of floats overflows.
template <class Voxel>
APR_ALSO_FOR_AVX2 void addErrors(const Voxel* source, const Voxel* reconstruction, int width, float weight,
                                 float* __restrict errors) {
    for (int x = 0; x < width; ++x) {
        if constexpr (std::is_integral_v<Voxel>) {
            errors[x] += weight * static_cast<float>(source[x] - reconstruction[x]);
        } else {
            const float error = weight * source[x] - weight * reconstruction[x];
            errors[x] += std::isfinite(error) ? error : 0;
        }
    }
}

APR_ALSO_FOR_AVX2 void addPairs(const float* errors, int count, float* __restrict pairs) {
    for (int x = 0; x < count; ++x) {
        pairs[x] = errors[2 * x] + errors[2 * x + 1];
    }
}

/// Sums the blocks that start in the first of four rows, each of which ends in a spare 0. Counts those above
/// `bar`.
APR_ALSO_FOR_AVX2 int sumBlocks(const std::array<const float*, 4>& rows, int count, float bar,
                                float* __restrict blocks) {
    const auto [a, b, c, d] = rows;
    int above = 0;
    for (int x = 0; x < count; ++x) {
        blocks[x] = (a[x] + b[x] + c[x] + d[x]) + (a[x + 1] + b[x + 1] + c[x + 1] + d[x + 1]);
        above += std::abs(blocks[x]) > bar ? 1 : 0;
    }
    return above;
}

/// Where blocks start among `pairs`. None crosses the border of a box, wherever the boxes were cut.
std::vector<int> blockStarts(Range pairs) {
    std::vector<int> starts;
    for (const Range part : cutAtMultiples(pairs, ErrorPlaces::boxSide / 2)) {
        for (int start = part.begin; start < std::max(part.begin + 1, part.end - 1); ++start) {
            starts.push_back(start);
        }
    }
    return starts;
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
void ErrorPlaces::search(const CellGrid<Voxel>& source, const CellGrid<Voxel>& reconstruction, Shape shape,
                         int time, std::vector<float>& scratch) {
    // Blocks with fewer voxels, at the edge, count for less: their noise cancels less.
    const float weight =
        1.0F / static_cast<float>(std::min(blockSide, shape.z) * std::min(blockSide, shape.y) *
                                  std::min(blockSide, shape.x));
    Box box = coarsened(source.box, 1);
    ++box.x.end;
    const auto pairs = CellGrid<float>::in(scratch, box);
    std::vector<float> errors(2 * box.x.end);
    for (const Range planes : cutAtMultiples(source.box.z, 2)) {
        for (int y = box.y.begin; y < box.y.end; ++y) {
            std::ranges::fill(errors, 0);
            for (int z = planes.begin; z < planes.end; ++z) {
                for (int row = 2 * y; row < std::min(2 * y + 2, source.box.y.end); ++row) {
                    addErrors(source.row(z, row), reconstruction.row(z, row), shape.x, weight, errors.data());
                }
            }
            addPairs(errors.data(), box.x.end, pairs.row(planes.begin / 2, y));
        }
    }
    searchBlocks(pairs, shape, time);
}

template void ErrorPlaces::search(const CellGrid<std::uint8_t>&, const CellGrid<std::uint8_t>&, Shape, int,
                                  std::vector<float>&);
template void ErrorPlaces::search(const CellGrid<std::uint16_t>&, const CellGrid<std::uint16_t>&, Shape, int,
                                  std::vector<float>&);
template void ErrorPlaces::search(const CellGrid<float>&, const CellGrid<float>&, Shape, int,
                                  std::vector<float>&);

void ErrorPlaces::searchBlocks(const CellGrid<float>& pairs, Shape shape, int time) {
    const std::vector<float> zeros(pairs.box.x.end);
    const auto row = [&](int z, int y) -> const float* {
        return pairs.box.z.contains(z) && pairs.box.y.contains(y) ? pairs.row(z, y) : zeros.data();
    };
    const auto centre = [](int start, int length) { return std::min(2 * start + blockSide / 2, length - 1); };
    const int count = std::max(1, pairs.box.x.end - 2);
    std::vector<float> blocks(count);
    const std::vector<int> rowStarts = blockStarts(pairs.box.y);
    for (const int z : blockStarts(pairs.box.z)) {
        for (const int y : rowStarts) {
            float bar = smallestListed();
            if (sumBlocks({row(z, y), row(z, y + 1), row(z + 1, y), row(z + 1, y + 1)}, count, bar,
                          blocks.data()) == 0) {
                continue;
            }
            for (int x = 0; x < count; ++x) {
                if (std::abs(blocks[x]) > bar) {
                    add({time, centre(z, shape.z), centre(y, shape.y), centre(x, shape.x), blocks[x]});
                    bar = smallestListed();
                }
            }
        }
    }
}

float ErrorPlaces::smallestListed() const {
    return m_places.size() < listedPlaces ? 0.0F : static_cast<float>(sizeOf(m_places.back()));
}

void ErrorPlaces::add(const ErrorPlace& place) {
    const auto isClose = [&](const ErrorPlace& other) { return areClose(place, other); };
    const auto isSmaller = [&](const ErrorPlace& other) { return sizeOf(other) < sizeOf(place); };
    if (std::any_of(m_places.begin(), std::ranges::find_if(m_places, isSmaller), isClose)) {
        return;
    }
    std::erase_if(m_places, isClose);
    m_places.insert(std::ranges::find_if(m_places, isSmaller), place);
    m_places.resize(std::min(m_places.size(), listedPlaces));
}

void ErrorPlaces::merge(const ErrorPlaces& other) {
    for (const ErrorPlace& place : other.m_places) {
        add(place);
    }
}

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
