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
                         const SeriesThresholds& thresholds, int time, const RunControl& control) {
    const auto isGuarded = [](const ChannelThresholds& channel) {
        return channel.thresholds.guard.has_value();
    };
    const bool measures =
        series.timeCount() > 1 && (settings.quantize || std::ranges::any_of(thresholds.channels, isGuarded));
    std::vector<NoiseCurve> noise;
    for (std::size_t index = 0; index < series.channels.size(); ++index) {
        const Volume& volume = *series.channels[index].timePoints.at(time);
        noise.push_back(measures ? estimateNoise(volume, thresholds.mask.get(), control).curve
                                 : thresholds.channels[index].estimate.curve);
    }
    return conversionWithNoise(settings, series, thresholds, time, noise);
}

Conversion conversionWithNoise(const Settings& settings, const ImageSeries& series,
                               const SeriesThresholds& thresholds, int time,
                               std::span<const NoiseCurve> noise) {
    // Below this noise, rounding a mean to a whole count can exceed what the guard allows.
    constexpr float leastNoiseToRound = 1.2F;
    Conversion conversion;
    bool isLossy = false;
    bool isQuiet = false;
    for (std::size_t index = 0; index < series.channels.size(); ++index) {
        const ChannelSeries& channel = series.channels[index];
        Thresholds own = thresholds.channels[index].thresholds;
        own.ownNoise = noise[index];
        conversion.channels.push_back({channel.timePoints.at(time), own, settings.steers(channel.index)});
        isLossy = isLossy || own.guard > 0.0F;
        isQuiet = isQuiet || (own.ownNoise.dark > 0 && own.ownNoise.dark < leastNoiseToRound);
    }
    conversion.mask = thresholds.mask;
    conversion.method = settings.method;
    conversion.quantize = settings.quantize;
    conversion.keepsFractions = isLossy && isQuiet && series.type() != VoxelType::Float32;
    return conversion;
}

Conversion outlineFor(const Settings& settings, const ImageSeries& series,
                      std::shared_ptr<const Volume> mask) {
    SeriesThresholds any{{}, std::move(mask), {}};
    for (const ChannelSeries& channel : series.channels) {
        any.channels.push_back(
            {{.guard = settings.guardFor(channel.index), .guardOnly = settings.isGuardOnly()}, {}, {}});
    }
    return conversionWithNoise(settings, series, any, 0,
                               std::vector(series.channels.size(), NoiseCurve{.dark = 1}));
}

} // namespace apr
