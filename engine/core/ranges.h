#pragma once

#include "engine/core/geometry.h"

#include <vector>

namespace apr {

/// Cuts `range` at the multiples of `step`.
[[nodiscard]] inline std::vector<Range> cutAtMultiples(Range range, int step) {
    std::vector<Range> parts;
    for (int begin = range.begin; begin < range.end; begin = parts.back().end) {
        parts.push_back({begin, std::min(range.end, (begin / step + 1) * step)});
    }
    return parts;
}

} // namespace apr
