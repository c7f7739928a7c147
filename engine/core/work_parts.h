#pragma once

#include "engine/core/run_control.h"

#include <cstddef>

namespace apr {

/// The control for part `index` of `count` equal parts of the work of `whole`, which must outlive it.
[[nodiscard]] inline RunControl partOf(const RunControl& whole, std::size_t index, std::size_t count) {
    return {whole.stop, [&whole, index, count](double share) {
                whole.advance((static_cast<double>(index) + share) / static_cast<double>(count));
            }};
}

/// The same for the work between two shares of it.
[[nodiscard]] inline RunControl spanOf(const RunControl& whole, double from, double to) {
    return {whole.stop, [&whole, from, to](double share) { whole.advance(from + (to - from) * share); }};
}

} // namespace apr
