#pragma once

#include "engine/formats/apr/quantization.h"
#include "engine/tuning/cache/stack_sample.h"
#include "engine/tuning/preview/preview_results.h"

namespace apr {

/// The coding that the writer would choose for the particles of the sample's kept crops.
[[nodiscard]] Quantization quantizationFor(StackSample& sample, const Recipe& recipe, float factor,
                                           const RunControl& control);

/// Turns uint16 values into what a reader of the quantized file gets.
void applyQuantization(const Quantization& quantization, std::span<float> values);

/// Compresses some of the particles, and compares scattered voxels of `channel` with their particles.
[[nodiscard]] CostEstimate estimateCost(StackSample& sample, const Recipe& recipe,
                                        std::optional<float> quantize, int channel,
                                        const RunControl& control);

} // namespace apr
