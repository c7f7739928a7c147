#include "engine/aprfile/chunk_cache.h"

namespace apr {

struct ChunkCache::Entry {
    Key key;
    std::size_t size = 0;
    std::mutex loading;
    std::unique_ptr<std::byte[]> bytes;
};

int ChunkCache::datasetNumber(const std::string& name) {
    const std::scoped_lock lock(m_mutex);
    return m_datasets.try_emplace(name, static_cast<int>(m_datasets.size())).first->second;
}

std::shared_ptr<ChunkCache::Entry> ChunkCache::touch(const Key& key, std::size_t bytes) {
    const std::scoped_lock lock(m_mutex);
    if (const auto found = m_entries.find(key); found != m_entries.end()) {
        m_newestFirst.splice(m_newestFirst.begin(), m_newestFirst, found->second);
        return m_newestFirst.front();
    }
    while (!m_newestFirst.empty() && m_bytes + bytes > m_capacityBytes) {
        m_bytes -= m_newestFirst.back()->size;
        m_entries.erase(m_newestFirst.back()->key);
        m_newestFirst.pop_back();
    }
    const auto entry = m_newestFirst.emplace_front(std::make_shared<Entry>());
    entry->key = key;
    entry->size = bytes;
    m_bytes += bytes;
    m_entries[key] = m_newestFirst.begin();
    return m_newestFirst.front();
}

std::shared_ptr<const std::byte> ChunkCache::get(int dataset, std::uint64_t chunk, std::size_t bytes,
                                                 const Loader& load) {
    const std::shared_ptr<Entry> entry = touch({dataset, chunk}, bytes);
    const std::scoped_lock lock(entry->loading);
    if (!entry->bytes) {
        auto loaded = std::make_unique_for_overwrite<std::byte[]>(bytes);
        load({loaded.get(), bytes});
        entry->bytes = std::move(loaded);
    }
    return {entry, entry->bytes.get()};
}

} // namespace apr
