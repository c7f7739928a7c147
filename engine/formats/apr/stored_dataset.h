#pragma once

#include "engine/base/platform/input_file.h"
#include "engine/base/run_control.h"
#include "engine/formats/apr/compressed_cells.h"
#include "engine/formats/hdf5/handle.h"
#include "engine/formats/readers/array/chunk_cache.h"

#include <tbb/mutex.h>

#include <atomic>
#include <deque>
#include <map>

namespace apr {

/// Of those chunks of a dataset that have been decoded.
struct NotedChecksums {
    struct Chunk {
        std::uint32_t checksum;
        std::size_t bytes;
    };

    std::uint64_t chunkCount = 0;
    std::map<std::uint64_t, Chunk> chunks;
};

/// An open .apr file, which its datasets keep alive.
struct StoredFile {
    StoredFile(std::string fileName, hdf5::Handle file, std::size_t cacheBytes, ReadPattern readPattern);

    std::string name;
    hdf5::Handle handle;
    /// Under ReadPattern::Once chunks are read through this, as HDF5 would read one at a time.
    InputFile bytes;
    /// Held while HDF5 fetches a chunk. Unlike with HDF5's own lock, the next thread waits awake for a
    /// moment.
    tbb::mutex fetching;
    /// Several, since reads are short and many threads would queue for the lock of one.
    std::deque<readers::ChunkCache> caches;
    /// Under ReadPattern::Once, whole chunks are not cached, and the checksum of each is noted as it passes.
    ReadPattern pattern;
    std::mutex checksumMutex;
    /// By dataset.
    std::map<std::string, NotedChecksums> notedChecksums;
};

/// A one-dimensional dataset that many threads read at once. Throws AprFileError.
class StoredDataset {
public:
    /// Items are converted to `type`, a native HDF5 type; by default they stay as they are stored.
    StoredDataset(std::shared_ptr<StoredFile> file, std::string path, hid_t type = H5I_INVALID_HID);

    [[nodiscard]] std::uint64_t size() const { return m_size; }

    /// Fills `out` from item `first` on.
    void read(std::uint64_t first, std::span<std::byte> out) const;

    /// Brings ascending `items` into the cache, on all threads.
    void prefetch(std::span<const CellInterval> items) const;

    /// Of all items of a dataset. Chunks whose checksum is not noted are read on all threads, past the cache.
    [[nodiscard]] static std::uint32_t checksumOf(const std::shared_ptr<StoredFile>& file,
                                                  const std::string& path, const RunControl& control);

private:
    struct ChunkPlace {
        haddr_t address = 0;
        unsigned skippedFilters = 0;
        hsize_t bytes = 0;
    };

    class Chunk;

    void findChunks();
    void open(hid_t type);
    void noteChecksum(std::uint64_t chunk, std::span<const std::byte> decoded) const;
    void noteMissingChecksums(const NotedChecksums& known, const RunControl& control) const;
    [[nodiscard]] std::uint64_t unitItems(Chunk& chunk) const;
    /// The unit that begins with item `first`.
    std::shared_ptr<const std::byte> cachedUnit(Chunk& chunk, std::uint64_t first) const;

    std::shared_ptr<StoredFile> m_file;
    std::string m_path;
    std::size_t m_cacheKey;
    hdf5::Handle m_dataset;
    hdf5::Handle m_type;
    std::uint64_t m_size = 0;
    std::size_t m_itemBytes = 0;
    std::uint64_t m_chunkItems = 0;
    /// What is decoded and cached at once: a chunk, or a part of one. 0 until a chunk has shown which.
    mutable std::atomic<std::uint64_t> m_unitItems = 0;
    /// Blosc chunks are decoded outside HDF5's lock.
    bool m_isBlosc = false;
    unsigned m_shuffle = 0;
    /// Under ReadPattern::Once.
    std::map<hsize_t, ChunkPlace> m_places;
};

} // namespace apr
