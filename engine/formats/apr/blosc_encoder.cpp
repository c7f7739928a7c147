#include "engine/formats/apr/blosc_encoder.h"

#include "engine/base/errors.h"

#include <blosc.h>
// For ZSTD_compressSequences().
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include <array>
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
        return effort != Effort::Thorough ? Search{ZSTD_fast, 7, 10, 1} : Search{ZSTD_dfast, 4, 16, 1};
    }
    return effort != Effort::Thorough ? Search{ZSTD_dfast, 5, 14, 1} : Search{ZSTD_lazy, 5, 15, 4};
}

/// Shorter runs cost less as literals.
constexpr std::size_t shortestRun = 4;

/// Lists the runs in `stream` as matches of the byte before, and returns the end of the list.
ZSTD_Sequence* listRuns(std::span<const std::byte> stream, ZSTD_Sequence* out, std::size_t& covered) {
    // A byte of it is 0 where the stream repeats the byte before.
    const auto changes = [&](std::size_t at) {
        std::array<std::uint64_t, 2> words{};
        std::memcpy(&words[0], &stream[at - 1], sizeof(std::uint64_t));
        std::memcpy(&words[1], &stream[at], sizeof(std::uint64_t));
        return words[0] ^ words[1];
    };
    constexpr std::size_t step = sizeof(std::uint64_t);
    constexpr std::uint64_t lowBits = 0x7F7F7F7F7F7F7F7F;
    for (std::size_t at = 1; at + 2 * step <= stream.size();) {
        const std::uint64_t word = changes(at);
        const std::uint64_t repeats = ~(((word & lowBits) + lowBits) | word | lowBits);
        const std::uint64_t starts = repeats & repeats >> 8 & repeats >> 16 & repeats >> 24;
        if (starts == 0) {
            at += step - shortestRun + 1;
            continue;
        }
        const std::size_t first = at + std::countr_zero(starts) / 8;
        for (at = first + shortestRun; at + step <= stream.size(); at += step) {
            if (const std::uint64_t next = changes(at); next != 0) {
                at += std::countr_zero(next) / 8;
                break;
            }
        }
        *out++ = {1, static_cast<unsigned>(first - covered), static_cast<unsigned>(at - first), 0};
        covered = at++;
    }
    return out;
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
    ZSTD_CCtx_setParameter(m_context.get(), ZSTD_c_blockDelimiters, ZSTD_sf_explicitBlockDelimiters);
    ZSTD_CCtx_setParameter(m_context.get(), ZSTD_c_searchForExternalRepcodes, ZSTD_ps_enable);
}

/// Returns where the stream ends.
std::size_t BloscEncoder::appendStream(std::span<const std::byte> stream, Matches matches,
                                       std::size_t offset) {
    std::byte* start = m_frame.data() + offset + sizeof(std::uint32_t);
    const std::size_t room = ZSTD_compressBound(stream.size());
    std::size_t bytes = 0;
    if (matches == Matches::Searched) {
        bytes = ZSTD_compress2(m_context.get(), start, room, stream.data(), stream.size());
    } else {
        m_sequences.reserve((stream.size() / shortestRun + 1) * sizeof(ZSTD_Sequence));
        auto* const first = m_sequences.as<ZSTD_Sequence>();
        std::size_t covered = 0;
        ZSTD_Sequence* last = matches == Matches::Runs ? listRuns(stream, first, covered) : first;
        *last = {0, static_cast<unsigned>(stream.size() - covered), 0, 0};
        ZSTD_CCtx_setParameter(m_context.get(), ZSTD_c_minMatch, shortestRun);
        bytes = ZSTD_compressSequences(m_context.get(), start, room, first, last + 1 - first, stream.data(),
                                       stream.size());
        // Unlike ZSTD_compress2(), it leaves the context in the middle of a frame.
        ZSTD_CCtx_reset(m_context.get(), ZSTD_reset_session_only);
    }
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
        const bool isSearched = effort != Effort::Runs || !split || kind == DatasetKind::RowEnds ||
                                (kind == DatasetKind::Columns && first == 0) ||
                                streamBytes > ZSTD_BLOCKSIZE_MAX;
        const Matches matches = isSearched ? Matches::Searched : first == 0 ? Matches::None : Matches::Runs;
        end = appendStream(std::span(m_shuffled).subspan(first, streamBytes), matches, end);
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
