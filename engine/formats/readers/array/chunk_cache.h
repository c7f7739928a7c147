#pragma once

#include "engine/formats/readers/array/block.h"
#include "engine/formats/readers/image_source.h"

#include <list>
#include <map>
#include <mutex>

namespace apr::readers {

/// Fills all of its argument, or throws.
using ChunkDecoder = std::function<void(std::span<std::byte>)>;

/// Keeps decoded chunks, so that later reads need not decode them again. It holds at most its capacity, or
/// one chunk if that is larger. Any thread may use it.
class ChunkCache {
public:
    /// The plane or dataset, and the chunk within it.
    using Key = std::pair<std::int64_t, std::int64_t>;

    explicit ChunkCache(std::size_t capacityBytes) : m_capacityBytes(capacityBytes) {}

    void expect(ReadPattern pattern, std::size_t capacityBytes);

    /// Delivers `part` of a chunk that decodes to `block`.
    void read(std::int64_t owner, const Block& block, const ChunkPart& part, const ChunkDecoder& decode);

    /// Threads that ask for one chunk at once wait for a single decoding. The result must not outlive the
    /// cache.
    [[nodiscard]] std::shared_ptr<const HostBuffer> get(Key key, std::size_t bytes,
                                                        const ChunkDecoder& decode);

private:
    struct Entry {
        Key key;
        std::size_t cost = 0;
        /// Counted only under ReadPattern::Once.
        std::int64_t elementsRead = 0;
        std::mutex decoding;
        std::shared_ptr<const HostBuffer> bytes;
    };
    using Entries = std::list<std::shared_ptr<Entry>>;

    std::shared_ptr<const HostBuffer> decoded(Entry& entry, std::size_t bytes, const ChunkDecoder& decode);
    std::shared_ptr<HostBuffer> takeBuffer(std::size_t bytes);
    /// Null if the chunk is not held and not worth holding.
    std::shared_ptr<Entry> entryToRead(Key key, std::size_t bytes, const ChunkPart& part);
    /// These need the lock.
    std::shared_ptr<Entry> entryFor(Key key, std::size_t bytes);
    void makeRoom();
    void drop(Entries::iterator entry);

    /// The buffers of dropped chunks, by size. Freed on one thread and allocated on another, they would leave
    /// the heap several times as large as the capacity.
    std::multimap<std::size_t, HostBuffer> m_spare;
    std::mutex m_spareMutex;

    std::mutex m_mutex;
    ReadPattern m_pattern = ReadPattern::Browsing;
    std::size_t m_capacityBytes;
    std::size_t m_heldBytes = 0;
    Entries m_newestFirst;
    std::map<Key, Entries::iterator> m_byKey;
};

/// Fails if a chunk is past the limit, or so much larger than its stored bytes that its header must be wrong.
void requirePlausibleChunk(std::int64_t decodedBytes, std::uint64_t storedBytes);

} // namespace apr::readers
