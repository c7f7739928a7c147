#pragma once

#include "engine/tuning/thresholds/ratio_search.h"
#include "engine/tuning/thresholds/series_passes.h"

namespace apr {

/// Recipes that differ by one factor on their gradient thresholds, scale floors and guards.
struct RecipeFamily {
    struct Fixed {
        bool gradient = false;
        bool scaleFloor = false;
        bool guard = false;

        [[nodiscard]] Thresholds scaled(Thresholds thresholds, double factor) const;
    };

    /// The recipe for a time point at a factor of 1.
    std::function<Recipe(int time)> base;
    /// What the factor leaves alone, for each channel.
    std::vector<Fixed> fixed;

    [[nodiscard]] Recipe at(double factor, int time) const;
};

struct TargetOutcome {
    RatioSearch::Result found;
    /// The series was too large to count, so the exact factor will differ a little.
    bool estimated = false;
};

/// The factor at which the sampled time points together have `target` voxels per particle.
[[nodiscard]] TargetOutcome reachRatio(const SeriesPasses& passes, const RecipeFamily& family, double target,
                                       const RunControl& control);

} // namespace apr
