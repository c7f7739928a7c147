#pragma once

#include "engine/tuning/thresholds/workspace.h"

namespace apr {

/// Li's thresholds of one channel's gradient and scale: over all cells above the intensity threshold, or in
/// a very large stack over those of crops that its shape decides.
[[nodiscard]] Thresholds brightThresholds(const Workspace& workspace, int channel,
                                          const FieldParameters& fields, float intensityThreshold,
                                          const RunControl& control);

} // namespace apr
