#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace apr {

/// In a row of levels, marks the cells that no particle so far covers: its gaps.
inline constexpr std::uint8_t noLevel = 0;

/// fillGaps() reads up to this much past the last item that it takes.
inline constexpr std::size_t gapSlackBytes = 32;

[[nodiscard]] int countGaps(std::span<const std::uint8_t> levels);

/// Sets the next of `items` into each cell of `row` that is a gap, and returns the first that is left. An
/// item has 1, 2, 4 or 8 bytes, and need not be aligned.
const std::byte* fillGaps(std::span<const std::uint8_t> levels, const std::byte* items, std::size_t itemBytes,
                          std::byte* row);

} // namespace apr
