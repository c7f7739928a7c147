#include "engine/formats/apr/blosc_encoder.h"

#include "engine/base/coding/stream_encoder.h"
#include "engine/base/errors.h"
#include "engine/base/team.h"

#include <blosc.h>
#include <zstd.h>

#include <bit>
#include <cstring>

namespace apr {
namespace {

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
static_assert(sizeof(FrameHeader) == BloscEncoder::headerBytes);

/// A block holds one stream for each byte of an item, unless it has fewer items than this and says so.
constexpr std::size_t fewestItemsToSplit = 128;
constexpr std::uint8_t notSplitFlag = 0x10;

FrameHeader headerOf(std::span<const std::byte> frame, std::size_t items, std::size_t itemBytes) {
    FrameHeader header;
    header.flags |= items >= fewestItemsToSplit ? 0 : notSplitFlag;
    header.itemBytes = static_cast<std::uint8_t>(itemBytes);
    header.rawBytes = header.blockBytes = static_cast<std::uint32_t>(items * itemBytes);
    header.frameBytes = static_cast<std::uint32_t>(frame.size());
    return header;
}

struct ZstdSearch {
    ZSTD_strategy strategy;
    int minMatch;
    int hashLog;
    int searchLog;
};

/// Short matches in noise cost more than they save, so quick values are little more than Huffman coded.
ZstdSearch zstdSearchFor(DatasetKind kind, Effort effort) {
    if (kind == DatasetKind::Values) {
        return effort != Effort::Thorough ? ZstdSearch{ZSTD_fast, 7, 10, 1}
                                          : ZstdSearch{ZSTD_dfast, 4, 16, 1};
    }
    return effort != Effort::Thorough ? ZstdSearch{ZSTD_dfast, 5, 14, 1} : ZstdSearch{ZSTD_lazy, 5, 15, 4};
}

template <class Item>
APR_ALSO_FOR_AVX2 void pickBytesOf(std::span<const std::byte> items, std::size_t byte,
                                   std::byte* __restrict out) {
    for (std::size_t i = 0; i < items.size() / sizeof(Item); ++i) {
        Item item = 0;
        std::memcpy(&item, items.data() + i * sizeof(Item), sizeof(Item));
        out[i] = static_cast<std::byte>(item >> (8 * byte));
    }
}

/// Copies one byte of each item.
void pickBytes(std::span<const std::byte> items, std::size_t itemBytes, std::size_t byte, std::byte* out) {
    (itemBytes == 1   ? pickBytesOf<std::uint8_t>
     : itemBytes == 2 ? pickBytesOf<std::uint16_t>
     : itemBytes == 4 ? pickBytesOf<std::uint32_t>
                      : pickBytesOf<std::uint64_t>)(items, byte, out);
}

APR_ALSO_FOR_AVX2 int encodeStream(coding::StreamEncoder<SoloTeam::size>& encoder,
                                   coding::StreamBuffers& buffers, Search search) {
    return encoder.encode(SoloTeam(), buffers, search);
}

} // namespace

struct BloscEncoder::Tailored {
    coding::StreamEncoder<SoloTeam::size> encoder;
    coding::StreamBuffers buffers;
};

BloscEncoder::BloscEncoder() : m_context(ZSTD_createCCtx(), ZSTD_freeCCtx) {
    if (!m_context) {
        throw MemoryError("out of memory while compressing");
    }
    ZSTD_CCtx_setParameter(m_context.get(), ZSTD_c_checksumFlag, 1);
}

BloscEncoder::~BloscEncoder() = default;

void BloscEncoder::append(std::span<const std::byte> stream) {
    const auto length = static_cast<std::uint32_t>(stream.size());
    for (const std::span<const std::byte> bytes :
         {std::span<const std::byte>(std::as_bytes(std::span(&length, 1))), stream}) {
        m_frame.insert(m_frame.end(), bytes.begin(), bytes.end());
    }
}

void BloscEncoder::appendSearched(std::span<const std::byte> items, std::size_t itemBytes) {
    const std::size_t count = items.size() / itemBytes;
    m_shuffled.resize(std::max(m_shuffled.size(), items.size()));
    for (std::size_t byte = 0; byte < itemBytes; ++byte) {
        pickBytes(items, itemBytes, byte, &m_shuffled[byte * count]);
    }
    const std::size_t streamBytes = count >= fewestItemsToSplit ? count : items.size();
    m_compressed.resize(std::max(m_compressed.size(), ZSTD_compressBound(streamBytes)));
    for (std::size_t first = 0; first < items.size(); first += streamBytes) {
        const std::size_t bytes = ZSTD_compress2(m_context.get(), m_compressed.data(), m_compressed.size(),
                                                 &m_shuffled[first], streamBytes);
        if (ZSTD_isError(bytes) != 0) {
            throw MemoryError(std::string("cannot compress: ") + ZSTD_getErrorName(bytes));
        }
        // Blosc takes a stream of unchanged length to be uncompressed.
        append({bytes == streamBytes ? &m_shuffled[first] : m_compressed.data(), bytes});
    }
}

void BloscEncoder::appendTailored(std::span<const std::byte> items, std::size_t itemBytes, DatasetKind kind) {
    if (!m_tailored) {
        m_tailored = std::make_unique_for_overwrite<Tailored>();
    }
    auto& [encoder, buffers] = *m_tailored;
    for (std::size_t byte = 0; byte < itemBytes; ++byte) {
        pickBytes(items, itemBytes, byte, reinterpret_cast<std::byte*>(buffers.stream));
        append(std::as_bytes(
            std::span(buffers.frame).first(encodeStream(encoder, buffers, searchesFor(kind).at(byte)))));
    }
}

std::span<const std::byte> BloscEncoder::encode(std::span<const std::byte> items, std::size_t itemBytes,
                                                DatasetKind kind, Effort effort) {
    m_frame.resize(headerBytes);
    if (effort == Effort::Tailored) {
        appendTailored(items, itemBytes, kind);
    } else {
        const ZstdSearch search = zstdSearchFor(kind, effort);
        for (const auto& [parameter, value] :
             {std::pair<ZSTD_cParameter, int>{ZSTD_c_strategy, search.strategy},
              {ZSTD_c_minMatch, search.minMatch},
              {ZSTD_c_hashLog, search.hashLog},
              {ZSTD_c_chainLog, search.hashLog},
              {ZSTD_c_searchLog, search.searchLog}}) {
            ZSTD_CCtx_setParameter(m_context.get(), parameter, value);
        }
        appendSearched(items, itemBytes);
    }
    writeHeader(m_frame, items.size() / itemBytes, itemBytes);
    return m_frame;
}

/// The lowest bytes of noisy values do not repeat, and the higher bytes of any item only come in runs.
std::array<Search, 4> BloscEncoder::searchesFor(DatasetKind kind) {
    return {kind == DatasetKind::Columns ? Search::Repeats : Search::Nothing, Search::Runs, Search::Runs,
            Search::Runs};
}

void BloscEncoder::writeHeader(std::span<std::byte> frame, std::size_t items, std::size_t itemBytes) {
    const FrameHeader header = headerOf(frame, items, itemBytes);
    std::memcpy(frame.data(), &header, sizeof header);
}

bool BloscEncoder::madeSplitFrame(std::span<const std::byte> frame, std::size_t items,
                                  std::size_t itemBytes) {
    const FrameHeader header = headerOf(frame, items, itemBytes);
    return items >= fewestItemsToSplit && std::has_single_bit(itemBytes) &&
           itemBytes <= sizeof(std::uint64_t) && frame.size() >= sizeof header &&
           std::memcmp(frame.data(), &header, sizeof header) == 0;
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
