#pragma once

#include "engine/compute/statistics/noise.h"
#include "engine/tuning/cache/stack_sample.h"
#include "engine/tuning/preview/preview_results.h"

namespace apr {

/// Compresses some of the particles, and compares scattered voxels of `channel` with their particles.
/// `noise` is that channel's, for CostEstimate::rmsInNoise.
[[nodiscard]] CostEstimate estimateCost(StackSample& sample, const Recipe& recipe, int channel,
                                        const NoiseEstimate& noise, const RunControl& control);

} // namespace apr
