#include "engine/formats/apr/own_frame.h"

#include "engine/base/coding/match_finders.h"
#include "engine/base/team.h"
#include "engine/formats/apr/blosc_encoder.h"
#include "engine/formats/readers/array/byte_order.h"
#include "engine/formats/readers/array/codecs.h"

#include <zstd.h>

#include <cstring>

namespace apr {
namespace {

using Stream = std::span<const std::byte>;

template <class Item>
APR_ALSO_FOR_AVX2 void joinBytes(const std::byte* __restrict shuffled, std::size_t count,
                                 std::byte* __restrict out) {
    for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t byte = 0; byte < sizeof(Item); ++byte) {
            out[i * sizeof(Item) + byte] = shuffled[byte * count + i];
        }
    }
}

void decodeStreams(std::span<const Stream> streams, std::span<std::byte> out) {
    const std::size_t itemBytes = streams.size();
    const std::size_t count = out.size() / itemBytes;
    thread_local std::vector<std::byte> shuffled;
    shuffled.resize(std::max(shuffled.size(), out.size()));
    for (std::size_t byte = 0; byte < itemBytes; ++byte) {
        if (readers::codecs::zstd(streams[byte], {&shuffled[byte * count], count}) != count) {
            readers::failOnDamagedChunk();
        }
    }
    (itemBytes == 1   ? joinBytes<std::uint8_t>
     : itemBytes == 2 ? joinBytes<std::uint16_t>
     : itemBytes == 4 ? joinBytes<std::uint32_t>
                      : joinBytes<std::uint64_t>)(shuffled.data(), count, out.data());
}

} // namespace

std::optional<OwnFrame> OwnFrame::in(std::span<const std::byte> frame, std::size_t items,
                                     std::size_t itemBytes) {
    constexpr std::size_t lengthBytes = sizeof(std::uint32_t);
    if (!BloscEncoder::madeSplitFrame(frame, items, itemBytes)) {
        return std::nullopt;
    }
    OwnFrame own;
    Stream rest = frame.subspan(BloscEncoder::headerBytes);
    while (own.m_streams.size() < itemBytes && rest.size() >= lengthBytes) {
        const std::size_t length = readers::numberAt<std::uint32_t>(rest, 0);
        // A stream of unchanged length is not compressed.
        if (length == items || length > rest.size() - lengthBytes) {
            return std::nullopt;
        }
        own.m_streams.push_back(rest.subspan(lengthBytes, length));
        rest = rest.subspan(lengthBytes + length);
    }
    if (own.m_streams.size() < itemBytes || !rest.empty()) {
        return std::nullopt;
    }
    own.findParts(items);
    return own;
}

void OwnFrame::findParts(std::size_t items) {
    std::vector<Stream> rests = m_streams;
    std::vector<Stream> parts;
    for (std::size_t first = 0; first < items; first += coding::partBytes) {
        for (Stream& rest : rests) {
            const std::size_t length = ZSTD_findFrameCompressedSize(rest.data(), rest.size());
            if (ZSTD_isError(length) != 0 ||
                ZSTD_getFrameContentSize(rest.data(), length) != coding::partBytes) {
                return;
            }
            parts.push_back(rest.first(length));
            rest = rest.subspan(length);
        }
    }
    if (items % coding::partBytes == 0 && std::ranges::all_of(rests, &Stream::empty)) {
        m_parts = std::move(parts);
    }
}

void OwnFrame::decode(std::span<std::byte> out) const {
    decodeStreams(m_streams, out);
}

void OwnFrame::decodePart(std::size_t part, std::span<std::byte> out) const {
    decodeStreams(std::span(m_parts).subspan(part * m_streams.size(), m_streams.size()), out);
}

} // namespace apr
