#include "engine/tuning/thresholds/thresholds.h"

#include "engine/tuning/thresholds/threshold_finder.h"

namespace apr {

SeriesThresholds findThresholds(Backend& backend, const Settings& settings, const ImageSeries& series,
                                std::size_t memoryBytes, const RunControl& control) {
    validateFor(settings, series);
    checkChannels(series.channelsAt(0));
    return ThresholdFinder().find(settings, {backend, series, memoryBytes}, control);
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
