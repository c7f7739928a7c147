#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

namespace apr {

/// The position of pick number `pick` in a sample of `picks` out of `count`: one from each equal share. Its
/// place in the share varies, since even steps could fall in with the period of rows, planes or channels.
[[nodiscard]] inline std::uint64_t spreadPick(std::uint64_t pick, std::uint64_t picks, std::uint64_t count) {
    const std::uint64_t first = pick * count / picks;
    const std::uint64_t share = (pick + 1) * count / picks - first;
    const double place = std::fmod(0.5 + static_cast<double>(pick) * std::numbers::phi, 1.0);
    return first + static_cast<std::uint64_t>(place * static_cast<double>(share));
}

} // namespace apr
