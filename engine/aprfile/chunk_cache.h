#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>

namespace apr {

/// The decompressed chunks of one file that were used last. Any thread may use it.
class ChunkCache {
public:
    using Loader = std::function<void(std::span<std::byte>)>;

    explicit ChunkCache(std::size_t capacityBytes) : m_capacityBytes(capacityBytes) {}

    /// The same number for the same name.
    [[nodiscard]] int datasetNumber(const std::string& name);

    /// Threads that ask for one chunk at once wait for a single call of `load`.
    [[nodiscard]] std::shared_ptr<const std::byte> get(int dataset, std::uint64_t chunk, std::size_t bytes,
                                                       const Loader& load);

private:
    using Key = std::pair<int, std::uint64_t>;
    struct Entry;
    using Entries = std::list<std::shared_ptr<Entry>>;

    std::shared_ptr<Entry> touch(const Key& key, std::size_t bytes);

    std::size_t m_capacityBytes;
    std::mutex m_mutex;
    std::size_t m_bytes = 0;
    std::map<std::string, int> m_datasets;
    Entries m_newestFirst;
    std::map<Key, Entries::iterator> m_entries;
};

} // namespace apr
