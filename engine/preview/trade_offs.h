#pragma once

#include "engine/preview/preview_results.h"
#include "engine/resident/stack_sample.h"
#include "engine/thresholds/thresholds.h"

namespace apr {

/// The points of the curve of error against size. They scale the current gradient thresholds and scale floors
/// alike, from a quarter of what the noise suggests to 256 times that.
class TradeOffCurve {
public:
    /// Goes on where a cancelled call with the same settings and channel stopped.
    [[nodiscard]] const std::vector<TradeOff>& compute(StackSample& sample, const ImageSeries& series,
                                                       const Settings& settings,
                                                       const SeriesThresholds& thresholds, int channel,
                                                       const RunControl& control);

private:
    Settings m_settings;
    int m_channel = 0;
    std::vector<TradeOff> m_points;
};

} // namespace apr
