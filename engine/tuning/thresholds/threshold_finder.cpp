#include "engine/tuning/thresholds/threshold_finder.h"

#include "engine/base/errors.h"
#include "engine/tuning/settings/parameter_table.h"
#include "engine/tuning/thresholds/bright_preset.h"
#include "engine/tuning/thresholds/target_ratio.h"

#include <fmt/format.h>

namespace apr {
namespace {

constexpr double ratioTolerance = 0.05;

/// What the user has set stays as it is, unless that would leave nothing to scale.
std::vector<RecipeFamily::Fixed> fixedBy(const Settings& settings, const ImageSeries& series,
                                         SeriesThresholds& result) {
    std::vector<RecipeFamily::Fixed> fixed;
    bool anyFree = false;
    for (const ChannelSeries& channel : series.channels) {
        const ThresholdOverrides set = settings.overridesFor(channel.index);
        fixed.push_back({set.gradient.has_value(), set.scaleFloor.has_value(), settings.guard.has_value()});
        const bool free = settings.isGuardOnly() ? !settings.guard : !(set.gradient && set.scaleFloor);
        anyFree = anyFree || (settings.steers(channel.index) && free);
    }
    if (!anyFree) {
        std::ranges::fill(fixed, RecipeFamily::Fixed{});
        result.notes.emplace_back(
            "The thresholds that were set are scaled to reach the target voxels per particle.");
    }
    return fixed;
}

void noteSurprises(const Settings& settings, const ImageSeries& series, SeriesThresholds& result) {
    for (std::size_t index = 0; index < series.channels.size(); ++index) {
        const int channel = series.channels[index].index;
        const ThresholdOverrides set = settings.overridesFor(channel);
        const std::string where = series.channels.size() > 1 ? fmt::format(" in channel {}", channel) : "";
        const ChannelThresholds& found = result.channels[index];
        if (!settings.steers(channel)) {
            continue;
        }
        if (!found.thresholds.guard && !settings.guard) {
            result.notes.push_back(
                fmt::format("The guard is off{}, as {}, so small dim objects can be lost.", where,
                            settings.preset == Preset::Bright
                                ? "the preset is bright"
                                : "both the weakest edge and the contrast floor are given"));
        } else if (found.thresholds.guard > 0.0F && found.estimate.curve.dark == 0) {
            result.notes.push_back(fmt::format(
                "There is no noise{}, as in labels or a mask, so every voxel is kept exactly.", where));
        } else if (settings.preset == Preset::Faint && !settings.targetRatio &&
                   !(set.gradient && set.scaleFloor) && !found.estimate.measured) {
            result.notes.push_back(
                fmt::format("No noise could be measured{}, so the slightest detail is kept.", where));
        }
    }
    for (const int channel : settings.steeringChannels) {
        if (std::ranges::count(series.channels, channel, &ChannelSeries::index) == 0) {
            result.notes.push_back(
                fmt::format("Channel {} cannot keep its detail, as it is not converted.", channel));
        }
    }
    for (const auto& own : settings.channelThresholds) {
        if (std::ranges::count(series.channels, own.first, &ChannelSeries::index) == 0) {
            result.notes.push_back(fmt::format(
                "The thresholds for channel {} are unused: no such channel is converted.", own.first));
        }
    }
}

} // namespace

const std::shared_ptr<const Volume>& ThresholdFinder::mask(const Settings& settings,
                                                           const ImageSeries& series) {
    if (settings.mask != m_maskPath) {
        m_mask = openMask(settings.mask, series);
        m_maskPath = settings.mask;
        m_noise.clear();
    }
    return m_mask;
}

NoiseEstimate ThresholdFinder::noise(const Settings& settings, const ImageSeries& series, int channel,
                                     int time, const RunControl& control) {
    const Volume* maskVolume = mask(settings, series).get();
    if (!m_noise.contains({channel, time})) {
        m_noise[{channel, time}] =
            estimateNoise(*series.channels[channel].timePoints[time], maskVolume, control);
    }
    return m_noise[{channel, time}];
}

Conversion ThresholdFinder::conversion(const Settings& settings, const ImageSeries& series,
                                       const SeriesThresholds& thresholds, int time,
                                       const RunControl& control) {
    std::vector<NoiseCurve> curves;
    for (int channel = 0; channel < std::ssize(series.channels); ++channel) {
        curves.push_back(noise(settings, series, channel, time, control).curve);
    }
    return conversionWithNoise(settings, series, thresholds, time, curves);
}

void ThresholdFinder::applyTargetRatio(const Settings& settings, const SeriesPasses& passes,
                                       SeriesThresholds& result, const RunControl& control) {
    const auto base = [&](int time) {
        return recipeOf(conversion(settings, passes.series, result, time, {control.stop, {}}));
    };
    const RecipeFamily family{base, fixedBy(settings, passes.series, result)};
    const double target = *settings.targetRatio;
    const TargetOutcome outcome = reachRatio(passes, family, target, control);
    for (std::size_t channel = 0; channel < result.channels.size(); ++channel) {
        if (settings.steers(passes.series.channels[channel].index)) {
            Thresholds& thresholds = result.channels[channel].thresholds;
            thresholds = family.fixed[channel].scaled(thresholds, outcome.found.factor);
        }
    }
    if (std::abs(outcome.found.ratio / target - 1) > ratioTolerance) {
        result.notes.push_back(
            fmt::format("No thresholds give {:g} voxels per particle; the nearest is {:.1f}.", target,
                        outcome.found.ratio));
    }
    if (outcome.estimated) {
        result.notes.emplace_back(
            "The thresholds for the target voxels per particle are estimated from part of the data. The "
            "conversion measures them, so its particles will differ a little.");
    }
}

ChannelThresholds ThresholdFinder::forChannel(const Settings& settings, const SeriesPasses& passes,
                                              int channel, const RunControl& control) {
    const int sourceChannel = passes.series.channels[channel].index;
    const ThresholdOverrides set = settings.overridesFor(sourceChannel);
    const float intensity = set.intensity.value_or(Thresholds::noIntensityThreshold);
    std::vector<NoiseEstimate> estimates;
    for (const int time : sampledTimes(passes.series)) {
        estimates.push_back(noise(settings, passes.series, channel, time, control));
    }
    // Bleaching lowers the noise, and the quietest time point must keep its faint objects too.
    const NoiseEstimate estimate = std::ranges::min(
        estimates, {}, [](const NoiseEstimate& own) { return std::pair(!own.measured, own.noise); });
    Thresholds automatic = faintThresholds(estimate.noise, settings.method.relativeError);
    const bool wanted = passes.findsReplaced || !(set.gradient && set.scaleFloor);
    if (settings.preset == Preset::Bright && settings.steers(sourceChannel) && wanted) {
        const FieldParameters& fields = settings.method.fields;
        const auto known = m_bright.find(channel);
        if (known == m_bright.end() || known->second.fields != fields ||
            known->second.intensityThreshold != intensity) {
            m_bright[channel] = {fields, intensity,
                                 brightThresholds(passes, channel, fields, intensity, control)};
        }
        automatic = m_bright[channel].thresholds;
    }
    const bool follows = settings.preset == Preset::Faint;
    const Thresholds thresholds{.intensity = intensity,
                                .gradient = set.gradient.value_or(automatic.gradient),
                                .scaleFloor = set.scaleFloor.value_or(automatic.scaleFloor),
                                .scaleCutoff = set.scaleCutoff.value_or(0),
                                .seriesNoise = estimate.curve,
                                .gradientFollowsNoise = follows && !set.gradient,
                                .scaleFloorFollowsNoise = follows && !set.scaleFloor,
                                .guard = settings.steers(sourceChannel) ? settings.guardFor(sourceChannel)
                                                                        : std::nullopt,
                                .guardOnly = settings.isGuardOnly(),
                                .ownNoise = estimate.curve};
    return {thresholds, automatic, estimate};
}

SeriesThresholds ThresholdFinder::find(const Settings& settings, const SeriesPasses& passes,
                                       const RunControl& control) {
    const ImageSeries& series = passes.series;
    SeriesThresholds result;
    result.mask = mask(settings, series);
    const std::size_t presetPasses = settings.preset == Preset::Bright ? series.channels.size() : 0;
    const std::size_t parts = presetPasses + (settings.targetRatio ? 1 : 0);
    for (int channel = 0; channel < std::ssize(series.channels); ++channel) {
        result.channels.push_back(forChannel(settings, passes, channel, partOf(control, channel, parts)));
    }
    if (settings.targetRatio) {
        applyTargetRatio(settings, passes, result, partOf(control, presetPasses, parts));
    }
    noteSurprises(settings, series, result);
    return result;
}

Thresholds faintThresholds(float noise, float relativeError) {
    return {.gradient = 0.3F * noise, .scaleFloor = std::min(FLT_MAX, 2 * noise / relativeError)};
}

void validateFor(const Settings& settings, const ImageSeries& series) {
    validate(settings);
    if (std::ranges::none_of(series.channels,
                             [&](const auto& channel) { return settings.steers(channel.index); })) {
        throw SettingsError("none of the channels that keep detail is among those converted",
                            Remedy::ChooseSteeringChannels);
    }
}

} // namespace apr
