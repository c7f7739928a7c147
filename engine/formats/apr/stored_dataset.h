#pragma once

#include "engine/base/run_control.h"
#include "engine/formats/hdf5/handle.h"
#include "engine/formats/readers/array/chunk_cache.h"

#include <deque>

namespace apr {

/// An open .apr file, which its datasets keep alive.
struct StoredFile {
    StoredFile(std::string fileName, hdf5::Handle file, std::size_t cacheBytes);

    std::string name;
    hdf5::Handle handle;
    /// Several, since reads are short and many threads would queue for the lock of one.
    std::deque<readers::ChunkCache> caches;
};

/// A one-dimensional dataset that many threads read at once. Throws AprFileError.
class StoredDataset {
public:
    /// Items are converted to `type`, a native HDF5 type; by default they stay as they are stored.
    StoredDataset(std::shared_ptr<StoredFile> file, std::string path, hid_t type = H5I_INVALID_HID);

    [[nodiscard]] std::uint64_t size() const { return m_size; }

    /// Fills `out` from item `first` on.
    void read(std::uint64_t first, std::span<std::byte> out) const;

    /// Of all items, read on all threads past the cache.
    [[nodiscard]] std::uint32_t checksum(const RunControl& control) const;

private:
    void open(hid_t type);
    void loadChunk(std::uint64_t chunk, std::span<std::byte> out) const;
    bool loadBloscChunk(hsize_t first, std::span<std::byte> out) const;

    std::shared_ptr<StoredFile> m_file;
    std::string m_path;
    std::size_t m_cacheKey;
    hdf5::Handle m_dataset;
    hdf5::Handle m_type;
    std::uint64_t m_size = 0;
    std::size_t m_itemBytes = 0;
    /// The unit that is loaded and cached.
    std::uint64_t m_chunkItems = 0;
    /// Blosc chunks are decoded outside HDF5's lock.
    bool m_isBlosc = false;
    unsigned m_shuffle = 0;
};

} // namespace apr
