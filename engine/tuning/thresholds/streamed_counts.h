#pragma once

#include "engine/tuning/cache/stack_input.h"

namespace apr {

/// The exact number of particles for each recipe, from one pass within the input's memory. The recipes differ
/// in their thresholds only.
[[nodiscard]] std::vector<std::uint64_t> countInOnePass(StackInput& input, std::span<const Recipe> recipes,
                                                        const RunControl& control);

} // namespace apr
