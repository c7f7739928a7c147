#include "engine/thresholds/thresholds.h"

#include "engine/core/errors.h"
#include "engine/settings/parameter_table.h"

#include <cfloat>

namespace apr {

SeriesThresholds findThresholds(Backend& /*backend*/, const Settings& settings, const ImageSeries& series,
                                std::size_t /*memoryBytes*/, const RunControl& control) {
    validate(settings);
    if (settings.preset != Preset::Faint || settings.targetRatio) {
        throw SettingsError("only the faint preset is available, without a target ratio");
    }
    SeriesThresholds result;
    result.mask = openMask(settings.mask, series);
    for (const ChannelSeries& channel : series.channels) {
        ChannelThresholds& own = result.channels.emplace_back();
        own.estimate = estimateNoise(*channel.timePoints.front(), result.mask.get(), control);
        own.automatic.gradient = 0.3F * own.estimate.noise;
        own.automatic.scaleFloor = std::min(FLT_MAX, 2 * own.estimate.noise / settings.method.relativeError);
        const ThresholdOverrides set = settings.overridesFor(channel.index);
        own.thresholds = {set.intensity.value_or(own.automatic.intensity),
                          set.gradient.value_or(own.automatic.gradient),
                          set.scaleFloor.value_or(own.automatic.scaleFloor), set.scaleCutoff.value_or(0)};
    }
    return result;
}

Conversion conversionFor(const Settings& settings, const ImageSeries& series,
                         const SeriesThresholds& thresholds, int time) {
    Conversion conversion;
    for (std::size_t index = 0; index < series.channels.size(); ++index) {
        const ChannelSeries& channel = series.channels[index];
        conversion.channels.push_back({channel.timePoints.at(time), thresholds.channels[index].thresholds,
                                       settings.steers(channel.index)});
    }
    conversion.mask = thresholds.mask;
    conversion.method = settings.method;
    return conversion;
}

} // namespace apr
