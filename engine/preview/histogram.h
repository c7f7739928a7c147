#pragma once

#include "engine/preview/preview_results.h"
#include "engine/resident/stack_sample.h"

namespace apr {

/// From a few bands of rows.
[[nodiscard]] Histogram histogramOfVoxels(const Volume& volume, const RunControl& control);

/// Of the Gradient, Intensity or Scale at points all over the sample's blocks.
[[nodiscard]] Histogram histogramOfField(StackSample& sample, Quantity field, int channel,
                                         const MethodParameters& method, const RunControl& control);

} // namespace apr
