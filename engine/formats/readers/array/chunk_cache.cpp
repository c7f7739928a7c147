#include "engine/formats/readers/array/chunk_cache.h"

#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/read_failure.h"

#include <utility>

namespace apr::readers {

void ChunkCache::expect(ReadPattern pattern, std::size_t capacityBytes) {
    const std::scoped_lock lock(m_mutex);
    m_pattern = pattern;
    const bool shrinks = capacityBytes < std::exchange(m_capacityBytes, capacityBytes);
    makeRoom();
    if (shrinks) {
        m_spare.releaseIdle();
    }
}

void ChunkCache::read(std::int64_t owner, const PackedArray& packed, const ChunkPart& part,
                      const ChunkDecoder& decode) {
    if (part.region.isPrefetch()) {
        return;
    }
    ChunkCache& keeper = m_whole ? *m_whole : *this;
    if (const std::shared_ptr<Entry> entry =
            keeper.entryToRead({m_file, {owner, part.number}}, packed.bytes(), part)) {
        packed.copy(keeper.decoded(*entry, packed.bytes(), decode).get(), part.region);
    } else if (packed.equalsOutput(part.region)) {
        decode(std::span(part.region.out, packed.bytes()));
    } else {
        const Bytes elements(packed.bytes());
        decode(elements.span());
        packed.copy(elements.data(), part.region);
    }
}

std::shared_ptr<const std::byte> ChunkCache::get(Key key, std::size_t bytes, const ChunkDecoder& decode) {
    ChunkCache& keeper = m_whole ? *m_whole : *this;
    std::unique_lock lock(keeper.m_mutex);
    const std::shared_ptr<Entry> entry = keeper.entryFor({m_file, key}, bytes);
    lock.unlock();
    return keeper.decoded(*entry, bytes, decode);
}

std::shared_ptr<const std::byte> ChunkCache::decoded(Entry& entry, std::size_t bytes,
                                                     const ChunkDecoder& decode) {
    const std::scoped_lock lock(entry.decoding);
    // The size differs if the file was rewritten since the entry was made.
    if (!entry.bytes || entry.size != bytes) {
        // Chunks differ in size, as a page's last strip does, so a miss frees no more than it takes.
        auto buffer = m_spare.allocate(bytes, bytes);
        decode(std::span(buffer.get(), bytes));
        entry.bytes = std::move(buffer);
        entry.size = bytes;
    }
    return entry.bytes;
}

std::shared_ptr<ChunkCache::Entry> ChunkCache::entryToRead(FileKey key, std::size_t bytes,
                                                           const ChunkPart& part) {
    const std::scoped_lock lock(m_mutex);
    if (part.isWhole() && m_pattern != ReadPattern::Sampling && !m_byKey.contains(key)) {
        return nullptr;
    }
    std::shared_ptr<Entry> entry = entryFor(key, bytes);
    if (m_pattern == ReadPattern::Once &&
        (entry->elementsRead += part.region.elements()) >= part.chunkElements) {
        drop(m_newestFirst.begin());
    }
    return entry;
}

std::shared_ptr<ChunkCache::Entry> ChunkCache::entryFor(FileKey key, std::size_t bytes) {
    constexpr std::size_t bookkeepingBytes = 256;
    if (const auto found = m_byKey.find(key); found != m_byKey.end()) {
        m_newestFirst.splice(m_newestFirst.begin(), m_newestFirst, found->second);
        return m_newestFirst.front();
    }
    const std::shared_ptr<Entry>& entry = m_newestFirst.emplace_front(std::make_shared<Entry>());
    entry->key = key;
    entry->cost = HostBuffer::footprint(bytes) + bookkeepingBytes;
    m_heldBytes += entry->cost;
    m_byKey[key] = m_newestFirst.begin();
    makeRoom();
    return entry;
}

void ChunkCache::makeRoom() {
    while (m_heldBytes > m_capacityBytes && m_newestFirst.size() > 1) {
        drop(std::prev(m_newestFirst.end()));
    }
}

void ChunkCache::drop(Entries::iterator entry) {
    m_heldBytes -= (*entry)->cost;
    m_byKey.erase((*entry)->key);
    m_newestFirst.erase(entry);
}

void requirePlausibleChunk(std::int64_t decodedBytes, std::uint64_t storedBytes) {
    // Zstandard, which shrinks constant data most, reaches about 32,000 to 1.
    constexpr std::uint64_t bestRatio = 40'000;
    constexpr std::int64_t harmlessBytes = 32 << 20;
    if (decodedBytes > limits::chunkBytes) {
        fail("it claims compressed chunks of {} MiB, and at most {} MiB are supported", decodedBytes >> 20,
             limits::chunkBytes >> 20);
    }
    if (decodedBytes > harmlessBytes && decodedBytes / bestRatio > storedBytes) {
        fail("it is damaged: it claims that {} bytes hold {} MiB of image", storedBytes, decodedBytes >> 20);
    }
}

} // namespace apr::readers
