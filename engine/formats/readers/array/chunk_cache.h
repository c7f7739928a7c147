#pragma once

#include "engine/base/buffer_pool.h"
#include "engine/formats/readers/array/packed_array.h"
#include "engine/formats/readers/image_source.h"

#include <list>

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

    /// For one of several files that number their chunks alike: its chunks are kept in `whole`.
    ChunkCache(std::shared_ptr<ChunkCache> whole, std::int64_t file)
        : m_whole(std::move(whole)), m_file(file) {}

    void expect(ReadPattern pattern, std::size_t capacityBytes);

    /// Delivers `part` of a chunk that decodes to `packed`. Prefetching is left to the caller.
    void read(std::int64_t owner, const PackedArray& packed, const ChunkPart& part,
              const ChunkDecoder& decode);

    /// Threads that ask for one chunk at once share one decoding. The result must not outlive the cache.
    [[nodiscard]] std::shared_ptr<const std::byte> get(Key key, std::size_t bytes,
                                                       const ChunkDecoder& decode);

private:
    using FileKey = std::pair<std::int64_t, Key>;
    struct Entry {
        FileKey key;
        std::size_t cost = 0;
        /// Counted only under ReadPattern::Once.
        std::int64_t elementsRead = 0;
        std::mutex decoding;
        std::size_t size = 0;
        std::shared_ptr<const std::byte> bytes;
    };
    using Entries = std::list<std::shared_ptr<Entry>>;

    std::shared_ptr<const std::byte> decoded(Entry& entry, std::size_t bytes, const ChunkDecoder& decode);
    /// Null if the chunk is not held and not worth holding.
    std::shared_ptr<Entry> entryToRead(FileKey key, std::size_t bytes, const ChunkPart& part);
    /// The caller of the next three holds m_mutex.
    std::shared_ptr<Entry> entryFor(FileKey key, std::size_t bytes);
    void makeRoom();
    void drop(Entries::iterator entry);

    std::shared_ptr<ChunkCache> m_whole;
    std::int64_t m_file = 0;

    /// The buffers of dropped chunks. Freed on one thread and allocated on another, they would leave
    /// the heap several times as large as the capacity.
    BufferPool<HostBuffer> m_spare;

    std::mutex m_mutex;
    ReadPattern m_pattern = ReadPattern::Browsing;
    std::size_t m_capacityBytes = 0;
    std::size_t m_heldBytes = 0;
    Entries m_newestFirst;
    std::map<FileKey, Entries::iterator> m_byKey;
};

/// Fails if a chunk is past the limit, or so much larger than its stored bytes that its header must be wrong.
void requirePlausibleChunk(std::int64_t decodedBytes, std::uint64_t storedBytes);

} // namespace apr::readers
