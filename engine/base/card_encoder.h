#pragma once

#include "engine/base/particle_set.h"

#include <array>
#include <optional>

namespace apr {

/// What is looked for in a stream: the bytes in one position of all items of a chunk.
enum class Search : std::uint8_t { Nothing, Runs, Repeats };

/// Whole chunks of coding::streamBytes items, from the start of a list's columns or of a channel's values.
struct ChunksToEncode {
    /// The caller's number for them.
    std::size_t dataset = 0;
    const CellList* cells = nullptr;
    /// None for the columns.
    std::optional<int> channel;
    std::size_t itemBytes = 1;
    std::uint64_t count = 0;
    /// For each byte of an item.
    std::array<Search, 4> searches = {};
    /// Left free before each chunk's streams, for a header.
    std::size_t headerBytes = 0;
};

/// Consecutive chunks. Each holds, for each byte of an item, a zstd frame after its length in four bytes.
struct EncodedChunks {
    struct Chunk {
        std::size_t end;
        /// The CRC-32 of its items.
        std::uint32_t checksum;
    };

    std::size_t dataset = 0;
    std::uint64_t firstChunk = 0;
    std::vector<std::byte> bytes;
    std::vector<Chunk> chunks;
};

/// Compresses particles on the card that holds them. For one thread at a time.
class CardEncoder {
public:
    virtual ~CardEncoder() = default;

    /// False if it declines: the card has no room, or the chunks are too few to keep it busy.
    [[nodiscard]] virtual bool add(const ChunksToEncode& chunks) = 0;
    /// After the last add(), gives the next few megabytes in that order, and false once all are given.
    [[nodiscard]] virtual bool next(EncodedChunks& out) = 0;
};

} // namespace apr
