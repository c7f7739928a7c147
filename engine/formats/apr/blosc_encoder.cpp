#include "engine/formats/apr/blosc_encoder.h"

#include "engine/base/errors.h"

#include <blosc.h>
#include <zstd.h>

#include <bit>
#include <cstring>

namespace apr {
namespace {

static_assert(std::endian::native == std::endian::little, "frames and checksums are little-endian");

/// As in Blosc's README_CHUNK_FORMAT, for a frame of one block.
struct FrameHeader {
    std::uint8_t version = BLOSC_VERSION_FORMAT;
    std::uint8_t codecVersion = BLOSC_ZSTD_VERSION_FORMAT;
    std::uint8_t flags = BLOSC_DOSHUFFLE | BLOSC_ZSTD_FORMAT << 5;
    std::uint8_t itemBytes = 0;
    std::uint32_t rawBytes = 0;
    std::uint32_t blockBytes = 0;
    std::uint32_t frameBytes = 0;
    std::uint32_t blockStart = sizeof(FrameHeader);
};
static_assert(sizeof(FrameHeader) == BLOSC_MIN_HEADER_LENGTH + sizeof(std::uint32_t));

/// A block holds one stream for each byte of an item, unless it has fewer items than this and says so.
constexpr std::size_t fewestItemsToSplit = 128;
constexpr std::uint8_t notSplitFlag = 0x10;

struct Search {
    ZSTD_strategy strategy;
    int minMatch;
    int hashLog;
    int searchLog;
};

/// Short matches in noise cost more than they save, so quick values are little more than Huffman coded.
Search searchFor(DatasetKind kind, Effort effort) {
    if (kind == DatasetKind::Values) {
        return effort == Effort::Quick ? Search{ZSTD_fast, 7, 10, 1} : Search{ZSTD_dfast, 4, 16, 1};
    }
    return effort == Effort::Quick ? Search{ZSTD_dfast, 5, 14, 1} : Search{ZSTD_lazy, 5, 15, 4};
}

template <class Item>
void shuffleItems(std::span<const std::byte> items, std::byte* __restrict out) {
    const std::size_t count = items.size() / sizeof(Item);
    for (std::size_t byte = 0; byte < sizeof(Item); ++byte, out += count) {
        for (std::size_t i = 0; i < count; ++i) {
            Item item = 0;
            std::memcpy(&item, items.data() + i * sizeof(Item), sizeof(Item));
            out[i] = static_cast<std::byte>(item >> (8 * byte));
        }
    }
}

} // namespace

BloscEncoder::BloscEncoder() : m_context(ZSTD_createCCtx(), ZSTD_freeCCtx) {
    if (!m_context) {
        throw MemoryError("out of memory while compressing");
    }
    ZSTD_CCtx_setParameter(m_context.get(), ZSTD_c_checksumFlag, 1);
}

/// Returns where the stream ends.
std::size_t BloscEncoder::appendStream(std::span<const std::byte> stream, std::size_t offset) {
    std::byte* start = m_frame.data() + offset + sizeof(std::uint32_t);
    const std::size_t bytes = ZSTD_compress2(m_context.get(), start, ZSTD_compressBound(stream.size()),
                                             stream.data(), stream.size());
    if (ZSTD_isError(bytes) != 0) {
        throw MemoryError(std::string("cannot compress: ") + ZSTD_getErrorName(bytes));
    }
    // Blosc takes a stream of unchanged length to be uncompressed.
    if (bytes == stream.size()) {
        std::memcpy(start, stream.data(), bytes);
    }
    const auto length = static_cast<std::uint32_t>(bytes);
    std::memcpy(m_frame.data() + offset, &length, sizeof length);
    return offset + sizeof length + bytes;
}

std::span<const std::byte> BloscEncoder::encode(std::span<const std::byte> items, std::size_t itemBytes,
                                                DatasetKind kind, Effort effort) {
    const Search search = searchFor(kind, effort);
    for (const auto& [parameter, value] : {std::pair<ZSTD_cParameter, int>{ZSTD_c_strategy, search.strategy},
                                           {ZSTD_c_minMatch, search.minMatch},
                                           {ZSTD_c_hashLog, search.hashLog},
                                           {ZSTD_c_chainLog, search.hashLog},
                                           {ZSTD_c_searchLog, search.searchLog}}) {
        ZSTD_CCtx_setParameter(m_context.get(), parameter, value);
    }
    m_shuffled.resize(std::max(m_shuffled.size(), items.size()));
    const auto shuffle = itemBytes == 1   ? shuffleItems<std::uint8_t>
                         : itemBytes == 2 ? shuffleItems<std::uint16_t>
                         : itemBytes == 4 ? shuffleItems<std::uint32_t>
                                          : shuffleItems<std::uint64_t>;
    shuffle(items, m_shuffled.data());

    const bool split = items.size() / itemBytes >= fewestItemsToSplit;
    const std::size_t streamBytes = split ? items.size() / itemBytes : items.size();
    const std::size_t bound =
        sizeof(FrameHeader) +
        items.size() / streamBytes * (sizeof(std::uint32_t) + ZSTD_compressBound(streamBytes));
    m_frame.resize(std::max(m_frame.size(), bound));
    std::size_t end = sizeof(FrameHeader);
    for (std::size_t first = 0; first < items.size(); first += streamBytes) {
        end = appendStream(std::span(m_shuffled).subspan(first, streamBytes), end);
    }

    FrameHeader header;
    header.flags |= split ? 0 : notSplitFlag;
    header.itemBytes = static_cast<std::uint8_t>(itemBytes);
    header.rawBytes = header.blockBytes = static_cast<std::uint32_t>(items.size());
    header.frameBytes = static_cast<std::uint32_t>(end);
    std::memcpy(m_frame.data(), &header, sizeof header);
    return std::span(m_frame).first(end);
}

std::vector<unsigned> BloscEncoder::filterValues(std::size_t itemBytes, std::size_t chunkBytes) {
    constexpr unsigned filterRevision = 2;
    // Only a program that rewrites a chunk uses it.
    constexpr unsigned level = 2;
    return {filterRevision,
            BLOSC_VERSION_FORMAT,
            static_cast<unsigned>(itemBytes),
            static_cast<unsigned>(chunkBytes),
            level,
            BLOSC_SHUFFLE,
            BLOSC_ZSTD};
}

} // namespace apr
