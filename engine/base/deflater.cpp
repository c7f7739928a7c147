#include "engine/base/deflater.h"

#include "engine/base/errors.h"

#include <isa-l/igzip_lib.h>

#include <cstdint>

namespace apr {

std::span<std::byte> Deflater::deflate(std::span<const std::byte> bytes, std::byte* out) {
    constexpr std::uint32_t scratchBytes = ISAL_DEF_LVL1_DEFAULT;
    m_scratch.reserve(scratchBytes);
    isal_zstream stream;
    isal_deflate_stateless_init(&stream);
    stream.level = 1;
    stream.level_buf = m_scratch.as<std::uint8_t>();
    stream.level_buf_size = scratchBytes;
    stream.gzip_flag = IGZIP_ZLIB;
    stream.end_of_stream = 1;
    stream.next_in = const_cast<std::uint8_t*>(reinterpret_cast<const std::uint8_t*>(bytes.data()));
    stream.avail_in = static_cast<std::uint32_t>(bytes.size());
    stream.next_out = reinterpret_cast<std::uint8_t*>(out);
    stream.avail_out = static_cast<std::uint32_t>(bound(bytes.size()));
    if (isal_deflate_stateless(&stream) != COMP_OK) {
        throw OutputError("ISA-L could not compress the output");
    }
    return {out, stream.total_out};
}

std::vector<std::byte> deflated(std::span<const std::byte> bytes) {
    const HostBuffer room(Deflater::bound(bytes.size()));
    const std::span stream = Deflater().deflate(bytes, room.data());
    return {stream.begin(), stream.end()};
}

} // namespace apr
