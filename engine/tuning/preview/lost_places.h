#pragma once

#include "engine/tuning/cache/stack_sample.h"
#include "engine/tuning/preview/preview_results.h"

namespace apr {

/// What verification would find in one channel. `thresholds` are that channel's, with the noise of the time
/// point, and `leastNoise` is the unit of the losses where that noise is 0.
[[nodiscard]] LostPlaces findLostPlaces(StackSample& sample, const Recipe& recipe, int channel,
                                        const Thresholds& thresholds, float leastNoise,
                                        const RunControl& control);

} // namespace apr
