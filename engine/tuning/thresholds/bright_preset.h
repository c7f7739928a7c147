#pragma once

#include "engine/tuning/thresholds/series_passes.h"

namespace apr {

/// Li's thresholds of one channel's gradient and scale: over all cells above the intensity threshold, or in
/// a very large stack over those of crops that its shape decides.
[[nodiscard]] Thresholds brightThresholds(const SeriesPasses& passes, int channel,
                                          const FieldParameters& fields, float intensityThreshold,
                                          const RunControl& control);

} // namespace apr
