#include "engine/export/strip_deflater.h"

#include "engine/core/errors.h"

#include <isa-l/igzip_lib.h>

#include <cstdint>

namespace apr {

std::span<std::byte> StripDeflater::deflate(std::span<std::byte> strip, std::byte* out) {
    constexpr std::uint32_t scratchBytes = ISAL_DEF_LVL1_DEFAULT;
    m_scratch.reserve(scratchBytes);
    isal_zstream stream;
    isal_deflate_stateless_init(&stream);
    stream.level = 1;
    stream.level_buf = m_scratch.as<std::uint8_t>();
    stream.level_buf_size = scratchBytes;
    stream.gzip_flag = IGZIP_ZLIB;
    stream.end_of_stream = 1;
    stream.next_in = reinterpret_cast<std::uint8_t*>(strip.data());
    stream.avail_in = static_cast<std::uint32_t>(strip.size());
    stream.next_out = reinterpret_cast<std::uint8_t*>(out);
    stream.avail_out = static_cast<std::uint32_t>(bound(strip.size()));
    if (isal_deflate_stateless(&stream) != COMP_OK) {
        throw OutputError("a strip of the TIFF file could not be compressed");
    }
    return {out, stream.total_out};
}

} // namespace apr
