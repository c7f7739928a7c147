#include "engine/preview/trade_offs.h"

#include "engine/preview/cost.h"
#include "engine/thresholds/target_ratio.h"
#include "engine/thresholds/threshold_finder.h"

namespace apr {
namespace {

constexpr std::array octaves{-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0};

/// The factor that takes the first steering channel to the floor of `faint`. With it the points stay where
/// they are when one of them is picked.
double factorToNoise(const Recipe& recipe, const SeriesThresholds& thresholds) {
    const auto first = std::ranges::find_if(recipe.steering, [](const auto& own) { return own.has_value(); });
    const NoiseEstimate& estimate = thresholds.channels[first - recipe.steering.begin()].estimate;
    return double{faintThresholds(estimate.noise, recipe.method.relativeError).scaleFloor} /
           (*first)->scaleFloor;
}

Settings withThresholdsOf(const Recipe& recipe, Settings settings, const ImageSeries& series) {
    settings.targetRatio.reset();
    for (std::size_t channel = 0; channel < series.channels.size(); ++channel) {
        if (const auto& thresholds = recipe.steering[channel]) {
            const int index = series.channels[channel].index;
            const bool common = series.channels.size() == 1 && !settings.channelThresholds.contains(index);
            ThresholdOverrides& set = common ? settings.thresholds : settings.channelThresholds[index];
            set.gradient = thresholds->gradient;
            set.scaleFloor = thresholds->scaleFloor;
        }
    }
    return settings;
}

} // namespace

const std::vector<TradeOff>& TradeOffCurve::compute(StackSample& sample, const ImageSeries& series,
                                                    const Settings& settings,
                                                    const SeriesThresholds& thresholds, int channel,
                                                    const RunControl& control) {
    if (settings != m_settings || channel != m_channel) {
        m_settings = settings;
        m_channel = channel;
        m_points.clear();
    }
    const RecipeFamily family{recipeFor(settings, series, thresholds),
                              std::vector<RecipeFamily::Fixed>(series.channels.size())};
    const double anchor = factorToNoise(family.base, thresholds);
    while (m_points.size() < octaves.size()) {
        control.advance(static_cast<double>(m_points.size()) / octaves.size());
        const Recipe recipe = family.at(anchor * std::exp2(octaves[m_points.size()]));
        const double particles = sample.particleCount(recipe, {control.stop, {}});
        const float noise = thresholds.channels[channel].estimate.noise;
        m_points.push_back({withThresholdsOf(recipe, settings, series),
                            static_cast<double>(series.shape().count()) / particles,
                            estimateCost(sample, recipe, settings.quantize, channel, noise, control)});
    }
    return m_points;
}

} // namespace apr
