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
        const std::scoped_lock freeing(m_spareMutex);
        m_spare.clear();
    }
}

void ChunkCache::read(std::int64_t owner, const Block& block, const ChunkPart& part,
                      const ChunkDecoder& decode) {
    if (const std::shared_ptr<Entry> entry = entryToRead({owner, part.number}, block.bytes(), part)) {
        block.copy(decoded(*entry, block.bytes(), decode)->data(), part.region);
    } else if (block.equalsOutput(part.region)) {
        decode(std::span(part.region.out, block.bytes()));
    } else {
        const Bytes elements(block.bytes());
        decode(elements.span());
        block.copy(elements.data(), part.region);
    }
}

std::shared_ptr<const HostBuffer> ChunkCache::get(Key key, std::size_t bytes, const ChunkDecoder& decode) {
    std::unique_lock lock(m_mutex);
    const std::shared_ptr<Entry> entry = entryFor(key, bytes);
    lock.unlock();
    return decoded(*entry, bytes, decode);
}

std::shared_ptr<const HostBuffer> ChunkCache::decoded(Entry& entry, std::size_t bytes,
                                                      const ChunkDecoder& decode) {
    const std::scoped_lock lock(entry.decoding);
    // The size differs if the file was rewritten since the entry was made.
    if (!entry.bytes || entry.bytes->size() != bytes) {
        std::shared_ptr<HostBuffer> buffer = takeBuffer(bytes);
        decode(std::span(buffer->data(), bytes));
        entry.bytes = std::move(buffer);
    }
    return entry.bytes;
}

std::shared_ptr<HostBuffer> ChunkCache::takeBuffer(std::size_t bytes) {
    std::unique_lock lock(m_spareMutex);
    auto node = m_spare.extract(bytes);
    if (node.empty()) {
        // So that spare and held buffers together never exceed what was once held.
        for (std::size_t freed = 0; freed < bytes && !m_spare.empty(); m_spare.erase(m_spare.begin())) {
            freed += m_spare.begin()->first;
        }
        node = m_spare.extract(m_spare.emplace(bytes, HostBuffer(bytes)));
    }
    lock.unlock();
    const auto held = std::make_shared<decltype(node)>(std::move(node));
    return {&held->mapped(), [this, held](HostBuffer*) {
                const std::scoped_lock giving(m_spareMutex);
                m_spare.insert(std::move(*held));
            }};
}

std::shared_ptr<ChunkCache::Entry> ChunkCache::entryToRead(Key key, std::size_t bytes,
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

std::shared_ptr<ChunkCache::Entry> ChunkCache::entryFor(Key key, std::size_t bytes) {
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
        fail("it claims compressed blocks of {} MiB, and at most {} MiB are supported", decodedBytes >> 20,
             limits::chunkBytes >> 20);
    }
    if (decodedBytes > harmlessBytes && decodedBytes / bestRatio > storedBytes) {
        fail("it is damaged: it claims that {} bytes hold {} MiB of image", storedBytes, decodedBytes >> 20);
    }
}

} // namespace apr::readers
