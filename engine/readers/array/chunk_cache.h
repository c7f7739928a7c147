#pragma once

#include "engine/readers/array/block.h"

#include <list>
#include <map>
#include <mutex>

namespace apr::readers {

/// Fills all of its argument, or throws.
using ChunkDecoder = std::function<void(std::span<std::byte>)>;

/// Keeps the chunks that reads took only a part of, so that the neighbouring reads need not decode them
/// again. It holds at most its capacity, or one chunk if that is larger. Any thread may use it.
class ChunkCache {
public:
    /// The plane or dataset, and the chunk within it.
    using Key = std::pair<std::int64_t, std::int64_t>;

    explicit ChunkCache(std::size_t capacityBytes) : m_capacityBytes(capacityBytes) {}

    /// Delivers `part` of a chunk that decodes to `block`.
    void read(std::int64_t owner, const Block& block, const ChunkPart& part, const ChunkDecoder& decode);

    /// Threads that ask for one chunk at once wait for a single decoding.
    [[nodiscard]] std::shared_ptr<const Bytes> get(Key key, std::size_t bytes, const ChunkDecoder& decode);

private:
    struct Entry {
        Key key;
        std::size_t cost = 0;
        std::mutex decoding;
        std::shared_ptr<const Bytes> bytes;
    };
    using Entries = std::list<std::shared_ptr<Entry>>;

    std::shared_ptr<Entry> entryFor(Key key, std::size_t bytes);

    std::size_t m_capacityBytes;
    std::mutex m_mutex;
    std::size_t m_heldBytes = 0;
    Entries m_newestFirst;
    std::map<Key, Entries::iterator> m_byKey;
};

/// Fails if a chunk is past the limit, or so much larger than its stored bytes that its header must be wrong.
void requirePlausibleChunk(std::int64_t decodedBytes, std::uint64_t storedBytes);

} // namespace apr::readers
