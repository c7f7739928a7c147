#pragma once

#include <algorithm>

namespace apr {

/// The number of pinned buffers that `threads` read into for a card. Each grows to a chunk of the source.
[[nodiscard]] constexpr int uploadSlotCount(int threads) {
    return std::min(32, threads + 8);
}

} // namespace apr
