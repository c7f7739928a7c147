#include "engine/tuning/thresholds/threshold_finder.h"

#include "engine/base/errors.h"
#include "engine/formats/apr/quantization.h"
#include "engine/tuning/settings/parameter_table.h"
#include "engine/tuning/thresholds/bright_preset.h"
#include "engine/tuning/thresholds/target_ratio.h"

#include <fmt/format.h>

namespace apr {
namespace {

constexpr double ratioTolerance = 0.05;

/// Thresholds that the user has set stay as they are, unless that would leave nothing to scale.
RecipeFamily familyFor(const Settings& settings, const ImageSeries& series, SeriesThresholds& result) {
    RecipeFamily family{recipeFor(settings, series, result), {}};
    bool anyFree = false;
    for (const ChannelSeries& channel : series.channels) {
        const ThresholdOverrides set = settings.overridesFor(channel.index);
        family.fixed.push_back({set.gradient.has_value(), set.scaleFloor.has_value()});
        anyFree = anyFree || (settings.steers(channel.index) && !(set.gradient && set.scaleFloor));
    }
    if (!anyFree) {
        std::ranges::fill(family.fixed, RecipeFamily::Fixed{});
        result.notes.emplace_back(
            "The gradient threshold and scale floor that were set are scaled to reach the "
            "target ratio.");
    }
    return family;
}

void applyTargetRatio(const Settings& settings, const SeriesPasses& passes, SeriesThresholds& result,
                      const RunControl& control) {
    const RecipeFamily family = familyFor(settings, passes.series, result);
    const double target = *settings.targetRatio;
    const TargetOutcome outcome = reachRatio(passes, family, target, control);
    const Recipe reached = family.at(outcome.found.factor);
    for (std::size_t channel = 0; channel < result.channels.size(); ++channel) {
        Thresholds& thresholds = result.channels[channel].thresholds;
        thresholds = reached.steering[channel].value_or(thresholds);
    }
    if (std::abs(outcome.found.ratio / target - 1) > ratioTolerance) {
        result.notes.push_back(
            fmt::format("No thresholds give {:g} voxels per particle; the nearest is {:.1f}.", target,
                        outcome.found.ratio));
    }
    if (outcome.estimated) {
        result.notes.emplace_back(
            "The thresholds for the target ratio are estimated from part of the data. The "
            "conversion measures them, so its particles will differ a little.");
    }
}

void noteSurprises(const Settings& settings, const ImageSeries& series, SeriesThresholds& result) {
    for (std::size_t index = 0; index < series.channels.size(); ++index) {
        const int channel = series.channels[index].index;
        const ThresholdOverrides set = settings.overridesFor(channel);
        if (settings.preset == Preset::Faint && !settings.targetRatio && settings.steers(channel) &&
            !(set.gradient && set.scaleFloor) && !result.channels[index].estimate.measured) {
            result.notes.push_back(
                fmt::format("No noise could be measured{}, so the slightest detail is kept.",
                            series.channels.size() > 1 ? fmt::format(" in channel {}", channel) : ""));
        }
    }
    for (const int channel : settings.steeringChannels) {
        if (std::ranges::count(series.channels, channel, &ChannelSeries::index) == 0) {
            result.notes.push_back(
                fmt::format("Channel {} steers nothing, as it is not converted.", channel));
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
                                     const RunControl& control) {
    const Volume* maskVolume = mask(settings, series).get();
    if (!m_noise.contains(channel)) {
        std::vector<NoiseEstimate> estimates;
        for (const int time : sampledTimes(series)) {
            estimates.push_back(
                estimateNoise(*series.channels[channel].timePoints[time], maskVolume, control));
        }
        // Bleaching lowers the noise, and the quietest time point must keep its faint objects too.
        m_noise[channel] = std::ranges::min(estimates, {}, [](const NoiseEstimate& estimate) {
            return std::pair(!estimate.measured, estimate.noise);
        });
    }
    return m_noise[channel];
}

ChannelThresholds ThresholdFinder::forChannel(const Settings& settings, const SeriesPasses& passes,
                                              int channel, const RunControl& control) {
    const int sourceChannel = passes.series.channels[channel].index;
    const ThresholdOverrides set = settings.overridesFor(sourceChannel);
    const float intensity = set.intensity.value_or(Thresholds::noIntensityThreshold);
    const NoiseEstimate estimate = noise(settings, passes.series, channel, control);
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
    return {{intensity, set.gradient.value_or(automatic.gradient),
             set.scaleFloor.value_or(automatic.scaleFloor), set.scaleCutoff.value_or(0)},
            automatic,
            estimate};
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

Recipe recipeFor(const Settings& settings, const ImageSeries& series, const SeriesThresholds& thresholds) {
    Recipe recipe{settings.method, {}, thresholds.mask};
    for (std::size_t index = 0; index < series.channels.size(); ++index) {
        const bool steers = settings.steers(series.channels[index].index);
        recipe.steering.push_back(steers ? std::optional(thresholds.channels[index].thresholds)
                                         : std::nullopt);
    }
    return recipe;
}

void validateFor(const Settings& settings, const ImageSeries& series) {
    validate(settings);
    if (std::ranges::none_of(series.channels,
                             [&](const auto& channel) { return settings.steers(channel.index); })) {
        throw SettingsError("none of the steering channels is among those converted",
                            Remedy::ChooseSteeringChannels);
    }
    if (settings.quantize) {
        Quantization::checkFactor(*settings.quantize, series.type());
    }
}

} // namespace apr
