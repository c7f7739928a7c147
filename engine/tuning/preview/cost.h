#pragma once

#include "engine/tuning/cache/stack_sample.h"
#include "engine/tuning/preview/preview_results.h"

namespace apr {

/// Compresses some of the particles, and compares scattered voxels of `channel` with their particles.
[[nodiscard]] CostEstimate estimateCost(StackSample& sample, const Recipe& recipe, int channel,
                                        const RunControl& control);

} // namespace apr
