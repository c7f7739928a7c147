#pragma once

#include "engine/base/particle_set.h"
#include "engine/base/run_control.h"
#include "engine/tuning/preview/preview_results.h"

namespace apr {

class StackSample;
struct Recipe;

/// An even sample of the particles. It indexes nothing by what it reads, so they may come from any file.
[[nodiscard]] ParticleCloud particleCloud(const ParticleSet& particles, int channel, std::size_t maxPoints,
                                          const RunControl& control = {});

/// The same for the crops that `sample` keeps.
[[nodiscard]] ParticleCloud particleCloud(StackSample& sample, const Recipe& recipe, int channel,
                                          std::size_t maxPoints, const RunControl& control);

} // namespace apr
