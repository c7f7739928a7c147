#include "engine/tuning/preview/histogram.h"

#include "engine/base/volume.h"
#include "engine/compute/statistics/patch_grid.h"
#include "engine/tuning/preview/lattice_reading.h"

#include <tbb/parallel_for.h>

namespace apr {
namespace {

constexpr int binCount = 256;
constexpr int sampledValues = 1 << 18;
constexpr int sampledStripes = 64;
constexpr double tailShare = 0.001;

enum class Bins : std::uint8_t { Linear, Integer, Logarithmic };

float percentile(std::vector<float>& values, double share) {
    const auto rank = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
    std::nth_element(values.begin(), rank, values.end());
    return *rank;
}

/// Makes `high` larger than `low` by enough to divide into bins.
void separate(float& low, float& high) {
    const float gap = low == 0 ? 1 : std::max(std::abs(low) * 0x1p-12F, FLT_MIN);
    if (high == low || (low != 0 && high - low < gap)) {
        low = std::min(low, FLT_MAX / 2);
        high = low + gap;
    }
}

void chooseBins(Histogram& histogram, Bins bins) {
    histogram.counts.resize(binCount);
    if (bins == Bins::Integer) {
        // Whole values per bin, or the histogram would look like a comb.
        const int span = static_cast<int>(histogram.highest - histogram.lowest) + 1;
        const int width = divideUp(span, binCount);
        histogram.counts.resize(divideUp(span, width));
        histogram.highest = histogram.lowest + static_cast<float>(roundUp(span, width));
    } else if (bins == Bins::Logarithmic) {
        // Room on either side, since a threshold may lie beyond all values.
        histogram.highest = histogram.highest > FLT_MIN ? std::min(FLT_MAX / 2, histogram.highest) * 2 : 1;
        histogram.lowest = std::max({histogram.lowPercentile / 2, histogram.highest * 1e-6F, FLT_MIN});
        histogram.logarithmic = true;
    }
    separate(histogram.lowest, histogram.highest);
}

Histogram histogramOf(std::vector<float> values, Bins bins) {
    std::erase_if(values, [](float value) { return !std::isfinite(value); });
    Histogram histogram;
    if (!values.empty()) {
        const auto [lowest, highest] = std::ranges::minmax(values);
        histogram = {
            lowest, highest, false, {}, percentile(values, tailShare), percentile(values, 1 - tailShare)};
        if (histogram.highPercentile == histogram.lowPercentile) {
            histogram.highPercentile = highest;
        }
    }
    chooseBins(histogram, bins);
    separate(histogram.lowPercentile, histogram.highPercentile);
    const auto position = [&](double value) { return histogram.logarithmic ? std::log(value) : value; };
    const auto size = static_cast<double>(histogram.counts.size());
    const double origin = position(histogram.lowest);
    const double width = (position(histogram.highest) - origin) / size;
    for (const float value : values) {
        const double bin = (position(std::max(value, histogram.lowest)) - origin) / width;
        ++histogram.counts[static_cast<std::size_t>(std::min(bin, size - 1))];
    }
    return histogram;
}

} // namespace

Histogram histogramOfVoxels(const Volume& volume, const RunControl& control) {
    const PatchGrid grid(volume.shape());
    const std::vector<Stripe> stripes = grid.sample(sampledStripes);
    const std::size_t stripeVoxels = grid.box(stripes.front()).shape().count();
    const std::size_t stride = (stripeVoxels * stripes.size() / sampledValues) | 1U;
    const std::size_t perStripe = divideUp(stripeVoxels, stride);
    std::vector<float> values(perStripe * stripes.size());
    tbb::parallel_for(std::size_t{0}, stripes.size(), [&](std::size_t stripe) {
        control.throwIfCancelled();
        const std::vector<float> voxels = readAsFloats(volume, grid.box(stripes[stripe]));
        for (std::size_t index = 0; index < perStripe; ++index) {
            values[stripe * perStripe + index] = voxels[index * stride];
        }
    });
    return histogramOf(std::move(values), volume.type() == VoxelType::Float32 ? Bins::Linear : Bins::Integer);
}

Histogram histogramOfField(StackSample& sample, Quantity field, int channel, const MethodParameters& method,
                           const RunControl& control) {
    const auto voxels = static_cast<double>(sample.input().shape().count());
    std::vector<float> values;
    sample.forEach(control, [&](CachedCrop& crop, double weight, const RunControl& part) {
        const Box& region = crop.geometry().region;
        const double count = sampledValues * weight * static_cast<double>(region.shape().count()) / voxels;
        const auto own =
            crop.valuesAt({field, channel, scatteredLattice(region, count)}, {method, {}, {}}, part);
        values.insert(values.end(), own.begin(), own.end());
    });
    return histogramOf(std::move(values), field == Quantity::Intensity ? Bins::Linear : Bins::Logarithmic);
}

} // namespace apr
