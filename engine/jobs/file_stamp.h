#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

namespace apr {

/// A number that changes when one of the files gets another place, size or time of change, or vanishes.
/// A folder stands for every file below it, apart from hidden and .apr files. Never fails.
[[nodiscard]] std::uint64_t stampOf(std::span<const std::filesystem::path> files);

} // namespace apr
