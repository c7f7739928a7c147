#pragma once

#include "engine/tuning/cache/stack_sample.h"
#include "engine/tuning/preview/preview_results.h"
#include "engine/tuning/thresholds/thresholds.h"

namespace apr {

/// The points of the curve of error against size. They scale the current gradient thresholds, scale floors
/// and guards alike, from a quarter of what the noise suggests to 256 times that, and are spread about evenly
/// in size.
class TradeOffCurve {
public:
    /// Goes on where a cancelled call with the same settings and channel stopped. With a `quick` sample, the
    /// points are tried on that, and scaled so that the curve meets the figures of the `current` recipe.
    [[nodiscard]] const std::vector<TradeOff>& compute(StackSample& sample, StackSample* quick,
                                                       Recipe current, const ImageSeries& series,
                                                       const Settings& settings,
                                                       const SeriesThresholds& thresholds, int channel,
                                                       const RunControl& control);

private:
    /// The later of the two neighbours that differ most in size.
    [[nodiscard]] std::size_t widestGap() const;

    Settings m_settings;
    int m_channel = 0;
    /// The figures of the current recipe, from the sample and from the quick one.
    std::optional<std::pair<TradeOff, TradeOff>> m_calibration;
    std::vector<TradeOff> m_points;
    /// The base-2 logarithm of each point's factor.
    std::vector<double> m_octaves;
};

} // namespace apr
