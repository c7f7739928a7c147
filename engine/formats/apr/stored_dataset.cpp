#include "engine/formats/apr/stored_dataset.h"

#include "engine/base/checksum.h"
#include "engine/base/coding/match_finders.h"
#include "engine/base/geometry.h"
#include "engine/formats/apr/apr_file_error.h"
#include "engine/formats/apr/own_frame.h"
#include "engine/formats/hdf5/blosc_filter.h"
#include "engine/formats/hdf5/objects.h"

#include <blosc.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_for_each.h>

#include <array>
#include <cstring>

namespace apr {
namespace {

constexpr std::uint64_t plainChunkItems = 100'000;
constexpr std::uint64_t largestChunkBytes = std::uint64_t{64} << 20;

struct BloscChunks {
    /// 0 unless Blosc is the only filter.
    hsize_t items = 0;
    unsigned shuffle = 0;
};

BloscChunks bloscChunksOf(hid_t dataset) {
    constexpr std::size_t shuffleIndex = 5;
    const hdf5::Handle properties = hdf5::own(H5Dget_create_plist, dataset);
    std::array<unsigned, shuffleIndex + 1> values{};
    std::size_t count = values.size();
    BloscChunks chunks;
    if (hdf5::call(H5Pget_nfilters, properties) == 1 &&
        hdf5::call(H5Pget_filter2, properties, 0, nullptr, &count, values.data(), 0, nullptr, nullptr) ==
            hdf5::bloscFilterId &&
        count > shuffleIndex) {
        hdf5::call(H5Pget_chunk, properties, 1, &chunks.items);
        chunks.shuffle = values[shuffleIndex];
    }
    return chunks;
}

/// The header of a frame has no checksum, and a wrong shuffle in it would scramble the items unnoticed.
bool hasShuffle(const std::byte* frame, unsigned shuffle, std::size_t itemBytes) {
    std::size_t statedItemBytes = 0;
    int flags = 0;
    blosc_cbuffer_metainfo(frame, &statedItemBytes, &flags);
    return statedItemBytes == itemBytes && ((flags & BLOSC_DOSHUFFLE) != 0) == (shuffle == BLOSC_SHUFFLE) &&
           ((flags & BLOSC_DOBITSHUFFLE) != 0) == (shuffle == BLOSC_BITSHUFFLE);
}

} // namespace

StoredFile::StoredFile(std::string fileName, hdf5::Handle file, std::size_t cacheBytes,
                       ReadPattern readPattern)
    : name(std::move(fileName)), handle(std::move(file)), bytes(name), pattern(readPattern) {
    constexpr std::size_t leastCacheBytes = std::size_t{16} << 20;
    const std::size_t count = std::clamp<std::size_t>(cacheBytes / leastCacheBytes, 1, 16);
    while (caches.size() < count) {
        caches.emplace_back(cacheBytes / count);
    }
}

StoredDataset::StoredDataset(std::shared_ptr<StoredFile> file, std::string path, hid_t type)
    : m_file(std::move(file)), m_path(std::move(path)), m_cacheKey(std::hash<std::string>()(m_path)) {
    hdf5::explainFailure<AprFileError>(damaged(m_file->name, m_path), [&] { open(type); });
}

void StoredDataset::open(hid_t type) {
    const auto turn = hdf5::takeTurn();
    m_dataset = hdf5::own(H5Dopen2, m_file->handle, m_path.c_str(), H5P_DEFAULT);
    const std::vector<hsize_t> extent = hdf5::extentOf(m_dataset);
    const hdf5::Handle storedType = hdf5::own(H5Dget_type, m_dataset);
    const H5T_class_t kind = hdf5::call(H5Tget_class, storedType);
    if (extent.size() != 1 || (kind != H5T_INTEGER && kind != H5T_FLOAT)) {
        throw hdf5::Failure("it is not a list of numbers");
    }
    m_size = extent.front();
    m_type = hdf5::own(H5Tcopy, type >= 0 ? type : storedType);
    m_itemBytes = H5Tget_size(m_type);
    const auto [chunkItems, shuffle] = bloscChunksOf(m_dataset);
    m_shuffle = shuffle;
    m_isBlosc =
        chunkItems > 0 && chunkItems <= largestChunkBytes / m_itemBytes && H5Tequal(storedType, m_type) > 0;
    m_chunkItems = m_isBlosc ? chunkItems : plainChunkItems;
    if (m_isBlosc && m_file->pattern == ReadPattern::Once) {
        findChunks();
    }
    if (m_chunkItems != coding::streamBytes || m_file->pattern == ReadPattern::Once) {
        m_unitItems = m_chunkItems;
    }
    // HDF5 would read what was never written as zeros.
    H5D_space_status_t status = H5D_SPACE_STATUS_ALLOCATED;
    if (!m_isBlosc && m_size > 0) {
        hdf5::call(H5Dget_space_status, m_dataset, &status);
    }
    if (status != H5D_SPACE_STATUS_ALLOCATED) {
        throw hdf5::Failure("a chunk is missing");
    }
}

/// All at once, since HDF5 goes through all of them to tell where one is.
void StoredDataset::findChunks() {
    const auto note = [](const hsize_t* first, unsigned skippedFilters, haddr_t address, hsize_t /*bytes*/,
                         void* places) {
        static_cast<decltype(m_places)*>(places)->emplace(*first, ChunkPlace{address, skippedFilters});
        return int{H5_ITER_CONT};
    };
    hdf5::call(H5Dchunk_iter, m_dataset, H5P_DEFAULT, +note, &m_places);
    // Each is also looked up as other readers do, since a damaged index may hide a chunk from them alone.
    for (auto& [first, place] : m_places) {
        hdf5::call(H5Dget_chunk_storage_size, m_dataset, &first, &place.bytes);
    }
}

/// Fetches a chunk from the file when it is first needed. For one thread.
class StoredDataset::Chunk {
public:
    Chunk(const StoredDataset& dataset, std::uint64_t index)
        : m_dataset(dataset), m_first(index * dataset.m_chunkItems) {}

    [[nodiscard]] bool hasParts() {
        explainFailure([&] { fetch(); });
        return m_own && m_own->hasParts();
    }

    /// `out` takes the whole chunk, or the part that begins with the dataset's item `first`.
    void decode(std::uint64_t first, std::span<std::byte> out) {
        if (out.size() == bytes()) {
            explainFailure([&] { decodeAll(out); });
        } else if (hasParts()) {
            explainFailure([&] { m_own.value().decodePart((first - m_first) / coding::partBytes, out); });
        } else {
            std::vector<std::byte> all(bytes());
            explainFailure([&] { decodeAll(all); });
            std::memcpy(out.data(), &all[(first - m_first) * m_dataset.m_itemBytes], out.size());
        }
    }

private:
    [[nodiscard]] std::size_t bytes() const { return m_dataset.m_chunkItems * m_dataset.m_itemBytes; }

    template <class Work>
    void explainFailure(const Work& work) const {
        hdf5::explainFailure<AprFileError>(damaged(m_dataset.m_file->name, m_dataset.m_path), [&] {
            try {
                work();
            } catch (const ReadFailure& failure) {
                throw hdf5::Failure(failure.what());
            }
        });
    }

    void fetch() {
        if (m_stored || !m_dataset.m_isBlosc) {
            return;
        }
        const auto place = m_dataset.m_places.find(m_first);
        const bool isPlaced = place != m_dataset.m_places.end();
        std::unique_lock lock(m_dataset.m_file->fetching, std::defer_lock);
        hsize_t storedBytes = isPlaced ? place->second.bytes : 0;
        if (!isPlaced) {
            lock.lock();
            hdf5::call(H5Dget_chunk_storage_size, m_dataset.m_dataset, &m_first, &storedBytes);
        }
        if (storedBytes == 0 || storedBytes > 2 * largestChunkBytes) {
            throw hdf5::Failure("a chunk is missing");
        }
        m_stored = std::make_unique_for_overwrite<std::byte[]>(storedBytes);
        const std::span stored(m_stored.get(), storedBytes);
        std::uint32_t skippedFilters = 0;
        if (!isPlaced) {
            std::size_t frameBytes = storedBytes;
            hdf5::call(H5Dread_chunk2, m_dataset.m_dataset, H5P_DEFAULT, &m_first, &skippedFilters,
                       stored.data(), &frameBytes);
            lock.unlock();
        } else {
            skippedFilters = place->second.skippedFilters;
            m_dataset.m_file->bytes.read(place->second.address, stored);
        }
        if (skippedFilters != 0) {
            if (storedBytes != bytes()) {
                throw hdf5::Failure("a chunk has the wrong size");
            }
            return;
        }
        m_frame = stored;
        // Verification also shows that Blosc, which other readers use, takes frames of this form.
        constexpr hsize_t bloscInterval = 16;
        const bool asksBlosc = m_dataset.m_file->pattern == ReadPattern::Once &&
                               m_first / m_dataset.m_chunkItems % bloscInterval == 0;
        if (!asksBlosc && m_dataset.m_shuffle == BLOSC_SHUFFLE) {
            m_own = OwnFrame::in(m_frame, m_dataset.m_chunkItems, m_dataset.m_itemBytes);
        }
    }

    void decodeAll(std::span<std::byte> out) {
        fetch();
        if (m_own) {
            m_own->decode(out);
        } else if (!m_frame.empty()) {
            hdf5::decodeBlosc(m_frame, out);
            if (!hasShuffle(m_frame.data(), m_dataset.m_shuffle, m_dataset.m_itemBytes)) {
                throw hdf5::Failure("the header of a chunk is damaged");
            }
        } else {
            const hsize_t count = std::min(m_dataset.m_chunkItems, m_dataset.m_size - m_first);
            const hdf5::Handle selection = hdf5::own(H5Dget_space, m_dataset.m_dataset);
            hdf5::call(H5Sselect_hyperslab, selection, H5S_SELECT_SET, &m_first, nullptr, &count, nullptr);
            hdf5::call(H5Dread, m_dataset.m_dataset, m_dataset.m_type,
                       hdf5::own(H5Screate_simple, 1, &count, nullptr), selection, H5P_DEFAULT, out.data());
        }
    }

    const StoredDataset& m_dataset;
    hsize_t m_first;
    std::unique_ptr<std::byte[]> m_stored;
    /// Empty unless Blosc has compressed it.
    std::span<const std::byte> m_frame;
    std::optional<OwnFrame> m_own;
};

std::uint64_t StoredDataset::unitItems(Chunk& chunk) const {
    if (std::uint64_t unknown = 0; m_unitItems == unknown) {
        m_unitItems.compare_exchange_strong(unknown, m_file->pattern != ReadPattern::Once && chunk.hasParts()
                                                         ? coding::partBytes
                                                         : m_chunkItems);
    }
    return m_unitItems;
}

std::shared_ptr<const std::byte> StoredDataset::cachedUnit(Chunk& chunk, std::uint64_t first) const {
    const std::uint64_t items = unitItems(chunk);
    const std::uint64_t unit = first / items;
    const auto decode = [&](std::span<std::byte> out) {
        chunk.decode(first, out);
        if (m_isBlosc && m_file->pattern == ReadPattern::Once) {
            noteChecksum(unit, out);
        }
    };
    // The dataset may be open twice, with different units.
    const std::size_t key = m_cacheKey + items;
    return m_file->caches[(key + unit) % m_file->caches.size()].get({key, unit}, items * m_itemBytes, decode);
}

void StoredDataset::read(std::uint64_t first, std::span<std::byte> out) const {
    if (first > m_size || out.size() / m_itemBytes > m_size - first) {
        throwDamaged(m_file->name, m_path + " is too short");
    }
    const std::size_t chunkBytes = m_chunkItems * m_itemBytes;
    const auto advance = [&](std::size_t bytes) {
        first += bytes / m_itemBytes;
        out = out.subspan(bytes);
    };
    for (std::uint64_t index = first / m_chunkItems; !out.empty(); ++index) {
        Chunk chunk(*this, index);
        if (m_file->pattern == ReadPattern::Once && first % m_chunkItems == 0 && out.size() >= chunkBytes) {
            chunk.decode(first, out.first(chunkBytes));
            if (m_isBlosc) {
                noteChecksum(index, out.first(chunkBytes));
            }
            advance(chunkBytes);
        }
        while (!out.empty() && first / m_chunkItems == index) {
            const std::uint64_t skipped = first % unitItems(chunk);
            const std::size_t taken = std::min(out.size(), (unitItems(chunk) - skipped) * m_itemBytes);
            std::memcpy(out.data(), cachedUnit(chunk, first - skipped).get() + skipped * m_itemBytes, taken);
            advance(taken);
        }
    }
}

void StoredDataset::prefetch(std::span<const CellInterval> items) const {
    if (m_file->pattern == ReadPattern::Once) {
        return;
    }
    std::map<std::uint64_t, std::vector<CellInterval>> byChunk;
    for (const auto [begin, end] : items) {
        for (std::uint64_t first = begin, next = 0; first < std::min(end, m_size); first = next) {
            next = std::min({end, m_size, roundUp(first + 1, m_chunkItems)});
            byChunk[first / m_chunkItems].push_back({first, next});
        }
    }
    tbb::parallel_for_each(byChunk, [this](const auto& wanted) {
        Chunk chunk(*this, wanted.first);
        const std::uint64_t unit = unitItems(chunk);
        for (const auto [begin, end] : wanted.second) {
            for (std::uint64_t first = begin / unit * unit; first < end; first += unit) {
                cachedUnit(chunk, first);
            }
        }
    });
}

void StoredDataset::noteChecksum(std::uint64_t chunk, std::span<const std::byte> decoded) const {
    const std::size_t bytes = std::min(m_chunkItems, m_size - chunk * m_chunkItems) * m_itemBytes;
    const std::uint32_t checksum = apr::checksumOf(decoded.first(bytes));
    const std::scoped_lock lock(m_file->checksumMutex);
    NotedChecksums& noted = m_file->notedChecksums[m_path];
    noted.chunkCount = divideUp(m_size, m_chunkItems);
    noted.chunks[chunk] = {checksum, bytes};
}

void StoredDataset::noteMissingChecksums(const NotedChecksums& known, const RunControl& control) const {
    tbb::parallel_for(std::uint64_t{0}, divideUp(m_size, m_chunkItems), [&](std::uint64_t chunk) {
        control.throwIfCancelled();
        if (!known.chunks.contains(chunk)) {
            std::vector<std::byte> bytes(m_chunkItems * m_itemBytes);
            Chunk(*this, chunk).decode(chunk * m_chunkItems, bytes);
            noteChecksum(chunk, bytes);
        }
    });
}

std::uint32_t StoredDataset::checksumOf(const std::shared_ptr<StoredFile>& file, const std::string& path,
                                        const RunControl& control) {
    const auto takeNoted = [&] {
        const std::scoped_lock lock(file->checksumMutex);
        auto node = file->notedChecksums.extract(path);
        return node ? std::move(node.mapped()) : NotedChecksums();
    };
    NotedChecksums noted = takeNoted();
    if (noted.chunks.empty() || noted.chunks.size() < noted.chunkCount) {
        StoredDataset(file, path).noteMissingChecksums(noted, control);
        noted.chunks.merge(takeNoted().chunks);
    }
    std::uint32_t whole = 0;
    for (const auto& [index, chunk] : noted.chunks) {
        whole = joinChecksums(whole, chunk.checksum, chunk.bytes);
    }
    return whole;
}

} // namespace apr
