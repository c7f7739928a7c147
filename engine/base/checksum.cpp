#include "engine/base/checksum.h"

#include <libdeflate.h>
#include <zlib.h>

namespace apr {

std::uint32_t checksumOf(std::span<const std::byte> bytes) {
    return libdeflate_crc32(0, bytes.data(), bytes.size());
}

std::uint32_t joinChecksums(std::uint32_t first, std::uint32_t second, std::size_t secondBytes) {
    return static_cast<std::uint32_t>(crc32_combine(first, second, static_cast<z_off_t>(secondBytes)));
}

} // namespace apr
