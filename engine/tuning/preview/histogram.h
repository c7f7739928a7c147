#pragma once

#include "engine/tuning/cache/stack_sample.h"
#include "engine/tuning/preview/preview_results.h"

namespace apr {

/// From a few bands of rows.
[[nodiscard]] Histogram histogramOfVoxels(const Volume& volume, const RunControl& control);

/// Of the Gradient, Intensity or Scale at points all over the sample's crops.
[[nodiscard]] Histogram histogramOfField(StackSample& sample, Quantity field, int channel,
                                         const MethodParameters& method, const RunControl& control);

} // namespace apr
