#pragma once

#include <functional>
#include <span>
#include <vector>

namespace apr {

/// Finds the factor on the thresholds that gives `target` voxels per particle.
///
/// The answer is interpolated between neighbouring rungs of a fixed ladder of factors. So with exact ratios
/// it does not depend on `guess` or `batch`, which decide only how many calls of `ratios` it takes.
struct RatioSearch {
    struct Result {
        double factor = 1;
        /// The target, or the nearest ratio if no factor gives it.
        double ratio = 1;
    };

    double target = 1;
    /// The ladder is refined until the ratios of the two rungs differ by this factor at most.
    double bracket = 1.05;
    /// The voxels per particle for each factor; they never fall as it grows.
    std::function<std::vector<double>(std::span<const double> factors)> ratios;
    double guess = 1;
    int batch = 1;

    [[nodiscard]] Result run() const;
};

} // namespace apr
