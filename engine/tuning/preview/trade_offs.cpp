#include "engine/tuning/preview/trade_offs.h"

#include "engine/tuning/preview/cost.h"
#include "engine/tuning/thresholds/target_ratio.h"
#include "engine/tuning/thresholds/threshold_finder.h"

#include <ranges>

namespace apr {
namespace {

constexpr std::array firstOctaves{-2.0, 0.0, 2.0, 4.0, 6.0, 8.0};
constexpr std::size_t pointCount = 14;

/// The factor that takes the first steering channel to the floor of `faint`, or to the usual guard. With it
/// the points stay where they are when one of them is picked.
double factorToNoise(const Recipe& recipe, const SeriesThresholds& thresholds) {
    const auto first = std::ranges::find_if(recipe.steering, [](const auto& own) { return own.has_value(); });
    if ((*first)->guardOnly) {
        return (*first)->guard > 0.0F ? defaultGuard / *(*first)->guard : 1;
    }
    const NoiseEstimate& estimate = thresholds.channels[first - recipe.steering.begin()].estimate;
    return double{faintThresholds(estimate.noise, recipe.method.relativeError).scaleFloor} /
           (*first)->scaleFloor;
}

Settings withThresholdsOf(const Recipe& recipe, Settings settings, const ImageSeries& series) {
    settings.targetRatio.reset();
    for (std::size_t channel = 0; channel < series.channels.size(); ++channel) {
        if (const auto& thresholds = recipe.steering[channel]) {
            // All guards have one K, so any will do.
            settings.guard = thresholds->guard ? thresholds->guard : settings.guard;
            if (thresholds->guardOnly) {
                continue;
            }
            const int index = series.channels[channel].index;
            const bool common = series.channels.size() == 1 && !settings.channelThresholds.contains(index);
            ThresholdOverrides& set = common ? settings.thresholds : settings.channelThresholds[index];
            set.gradient = thresholds->gradient;
            set.scaleFloor = thresholds->scaleFloor;
        }
    }
    return settings;
}

/// Scales each figure by the factor that takes `rough` to `exact`.
TradeOff calibrated(TradeOff point, const TradeOff& exact, const TradeOff& rough) {
    const auto scale = []<class Number>(Number& figure, Number to, Number from) {
        if (from > 0 && to > 0) {
            figure = static_cast<Number>(static_cast<double>(figure) * static_cast<double>(to) /
                                         static_cast<double>(from));
        }
    };
    scale(point.voxelsPerParticle, exact.voxelsPerParticle, rough.voxelsPerParticle);
    point.voxelsPerParticle = std::max(1.0, point.voxelsPerParticle);
    scale(point.cost.fileBytes, exact.cost.fileBytes, rough.cost.fileBytes);
    scale(point.cost.rmsError, exact.cost.rmsError, rough.cost.rmsError);
    scale(point.cost.rmsInNoise, exact.cost.rmsInNoise, rough.cost.rmsInNoise);
    return point;
}

} // namespace

std::size_t TradeOffCurve::widestGap() const {
    // A jump that no threshold lies within must not draw all the points.
    constexpr double narrowestOctaves = 0.1;
    const auto width = [&](std::size_t end) {
        const double ratio = static_cast<double>(m_points[end - 1].cost.fileBytes) /
                             static_cast<double>(m_points[end].cost.fileBytes);
        return m_octaves[end] - m_octaves[end - 1] > narrowestOctaves ? ratio : 0.0;
    };
    return std::ranges::max(std::views::iota(std::size_t{1}, m_points.size()), {}, width);
}

const std::vector<TradeOff>& TradeOffCurve::compute(StackSample& sample, StackSample* quick, Recipe current,
                                                    const ImageSeries& series, const Settings& settings,
                                                    const SeriesThresholds& thresholds, int channel,
                                                    const RunControl& control) {
    if (settings != m_settings || channel != m_channel) {
        m_settings = settings;
        m_channel = channel;
        m_points.clear();
        m_octaves.clear();
        m_calibration.reset();
    }
    const auto tryOn = [&](StackSample& crops, const Recipe& recipe) {
        const double particles = crops.particleCount(recipe, {control.stop, {}});
        return TradeOff{withThresholdsOf(recipe, settings, series),
                        static_cast<double>(series.shape().count()) / particles,
                        estimateCost(crops, recipe, channel, thresholds.channels[channel].estimate, control)};
    };
    if (quick != nullptr && !m_calibration) {
        m_calibration = {tryOn(sample, current), tryOn(*quick, current)};
    }
    // A point's settings give its thresholds as numbers, and those do not follow the noise.
    for (std::optional<Thresholds>& own : current.steering) {
        if (own) {
            own->gradientFollowsNoise = own->scaleFloorFollowsNoise = false;
        }
    }
    const RecipeFamily family{[&](int) { return current; },
                              std::vector<RecipeFamily::Fixed>(series.channels.size())};
    const double anchor = factorToNoise(current, thresholds);
    while (m_points.size() < pointCount) {
        control.advance(static_cast<double>(m_points.size()) / pointCount);
        const std::size_t place = m_points.size() < firstOctaves.size() ? m_points.size() : widestGap();
        const double octave =
            place == m_points.size() ? firstOctaves[place] : (m_octaves[place - 1] + m_octaves[place]) / 2;
        const Recipe recipe = family.at(anchor * std::exp2(octave), 0);
        m_points.insert(m_points.begin() + place,
                        quick != nullptr
                            ? calibrated(tryOn(*quick, recipe), m_calibration->first, m_calibration->second)
                            : tryOn(sample, recipe));
        m_octaves.insert(m_octaves.begin() + place, octave);
    }
    return m_points;
}

} // namespace apr
