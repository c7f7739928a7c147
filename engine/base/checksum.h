#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

namespace apr {

/// The CRC-32 of each dataset's uncompressed bytes, by its full name.
using Checksums = std::map<std::string, std::uint32_t>;

/// CRC-32, as zlib computes it.
[[nodiscard]] std::uint32_t checksumOf(std::span<const std::byte> bytes);
/// The checksum of two runs of bytes, one after the other.
[[nodiscard]] std::uint32_t joinChecksums(std::uint32_t first, std::uint32_t second, std::size_t secondBytes);

} // namespace apr
