#include "engine/jobs/verify/narrowing_check.h"

#include "engine/compute/statistics/noise.h"
#include "engine/formats/readers/narrowing.h"

#include <fmt/format.h>

namespace apr {
namespace {

/// Rounding to 7 digits does no harm to smooth data, unless all its contrast lies in the last of them.
Narrowing::Change harmfulChange(const Narrowing& found) {
    constexpr double leastContrastKept = 0x1p-10;
    constexpr double roundingOfDoubles = 0x1p-46;
    const double range = found.highest - found.lowest;
    const bool isFlattened =
        range > roundingOfDoubles * std::abs(found.highest) && found.largest.size > leastContrastKept * range;
    return isFlattened ? found.largest : found.telling;
}

/// 0 if there is none, or if float32 is too coarse for it: the estimate is then only a share of the
/// background.
double noiseAt(double value, const Volume& voxels, const RunControl& control) {
    constexpr double leastShareOfBackground = 0x1.1p-21;
    const NoiseEstimate estimate = estimateNoise(voxels, nullptr, control);
    return estimate.curve.dark > leastShareOfBackground * std::abs(estimate.background)
               ? estimate.curve.at(value)
               : 0;
}

} // namespace

std::string narrowingFault(const ImageSource& source, int channel, int time, const Volume& voxels,
                           bool lossless, const RunControl& control) {
    const Narrowing found = narrowingOf(source, channel, time);
    const SourceDescription& description = source.description();
    const std::string values = fmt::format("the {} values{}", description.sourceType,
                                           description.channelCount() > 1 || description.timePoints > 1
                                               ? fmt::format(" of channel {} at time point {}", channel, time)
                                               : "");
    if (std::isinf(found.largest.size)) {
        return fmt::format("{} reach {:.3g}, but an .apr file holds float32, which ends at 3.4e+38", values,
                           found.largest.value);
    }
    const Narrowing::Change change = harmfulChange(found);
    if (change.size == 0 || (!lossless && change.size <= noiseAt(change.value, voxels, control))) {
        return {};
    }
    return fmt::format("{} need more digits than float32, which an .apr file holds: {:.15g} changes by "
                       "{:.3g}, and detail above the noise is lost",
                       values, change.value, change.size);
}

} // namespace apr
