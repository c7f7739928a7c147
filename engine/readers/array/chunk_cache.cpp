#include "engine/readers/array/chunk_cache.h"

#include "engine/readers/limits.h"
#include "engine/readers/read_failure.h"

namespace apr::readers {

void ChunkCache::read(std::int64_t owner, const Block& block, const ChunkPart& part,
                      const ChunkDecoder& decode) {
    if (block.equalsOutput(part.region)) {
        decode(std::span(part.region.out, block.bytes()));
    } else if (part.whole) {
        const Bytes decoded(block.bytes());
        decode(decoded.span());
        block.copy(decoded.data(), part.region);
    } else {
        block.copy(get({owner, part.number}, block.bytes(), decode)->data(), part.region);
    }
}

std::shared_ptr<const Bytes> ChunkCache::get(Key key, std::size_t bytes, const ChunkDecoder& decode) {
    const std::shared_ptr<Entry> entry = entryFor(key, bytes);
    const std::scoped_lock lock(entry->decoding);
    // The size differs if the file was rewritten since the entry was made.
    if (!entry->bytes || entry->bytes->size() != bytes) {
        auto decoded = std::make_shared<Bytes>(bytes);
        decode(decoded->span());
        entry->bytes = std::move(decoded);
    }
    return entry->bytes;
}

std::shared_ptr<ChunkCache::Entry> ChunkCache::entryFor(Key key, std::size_t bytes) {
    constexpr std::size_t bookkeepingBytes = 256;
    const std::scoped_lock lock(m_mutex);
    if (const auto found = m_byKey.find(key); found != m_byKey.end()) {
        m_newestFirst.splice(m_newestFirst.begin(), m_newestFirst, found->second);
        return m_newestFirst.front();
    }
    auto entry = std::make_shared<Entry>();
    entry->key = key;
    entry->cost = bytes + bookkeepingBytes;
    m_heldBytes += entry->cost;
    for (; m_heldBytes > m_capacityBytes && !m_newestFirst.empty(); m_newestFirst.pop_back()) {
        m_heldBytes -= m_newestFirst.back()->cost;
        m_byKey.erase(m_newestFirst.back()->key);
    }
    m_newestFirst.push_front(entry);
    m_byKey[key] = m_newestFirst.begin();
    return entry;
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
