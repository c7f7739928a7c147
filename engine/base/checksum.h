#pragma once

#include <cstdint>
#include <span>

namespace apr {

/// CRC-32, as zlib computes it.
[[nodiscard]] std::uint32_t checksumOf(std::span<const std::byte> bytes);
/// The checksum of two runs of bytes, one after the other.
[[nodiscard]] std::uint32_t joinChecksums(std::uint32_t first, std::uint32_t second, std::size_t secondBytes);

} // namespace apr
