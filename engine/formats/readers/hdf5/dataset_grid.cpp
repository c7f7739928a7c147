#include "engine/formats/readers/hdf5/hdf5_formats.h"

#include "engine/formats/readers/array/chunk_census.h"
#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/read_failure.h"

#include <fmt/format.h>

#include <algorithm>

namespace apr::readers {
namespace {

class GridArray final : public StoredArray {
public:
    GridArray(DatasetGrid grid, std::shared_ptr<ChunkCache> cache)
        : m_grid(std::move(grid)), m_cache(std::move(cache)), m_extent(m_grid.volume), m_first(open(0)) {
        m_grid.volume = m_first->shape();
        requireAlike(0, m_first->shape(), m_first->type());
    }

    [[nodiscard]] const DatasetGrid& grid() const { return m_grid; }
    [[nodiscard]] ElementType type() const { return m_first->type(); }
    [[nodiscard]] std::string pathOf(std::int64_t entry) const {
        return m_grid.pathOf(entry / m_grid.channels, entry % m_grid.channels);
    }

    [[nodiscard]] Index chunkShape() const override {
        Index chunk = m_first->chunkShape();
        chunk.insert(chunk.begin(), 2, 1);
        return chunk;
    }

    [[nodiscard]] std::int64_t decodedChunkBytes() const override { return m_first->decodedChunkBytes(); }

    void read(const Region& region) const override {
        forEachSubarray(
            {m_grid.timePoints, m_grid.channels}, region,
            [this](std::int64_t entry, const Region& inDataset) { dataset(entry)->read(inDataset); });
    }

    /// Only the datasets that were used last stay open, since each may hold a file of its own.
    [[nodiscard]] std::shared_ptr<const Dataset> dataset(std::int64_t entry) const {
        const std::scoped_lock lock(m_mutex);
        auto& [slotEntry, slot] = m_open[entry % m_open.size()];
        if (!slot || slotEntry != entry) {
            std::shared_ptr<const Dataset> opened = entry == 0 ? m_first : open(entry);
            requireAlike(entry, opened->shape(), opened->type());
            slot = std::move(opened);
            slotEntry = entry;
        }
        return slot;
    }

private:
    [[nodiscard]] std::shared_ptr<const Dataset> open(std::int64_t entry) const {
        return std::make_shared<Dataset>(hdf5::own(H5Dopen2, m_grid.file, pathOf(entry).c_str(), H5P_DEFAULT),
                                         m_cache, entry, m_grid.unsignedBits, m_extent);
    }

    void requireAlike(std::int64_t entry, const Index& shape, ElementType elementType) const {
        if (shape.size() != 3 || shape != m_grid.volume || elementType.name() != type().name()) {
            fail("{} is {}, {}, where the image is {}, {}", pathOf(entry), lengthsText(shape),
                 elementType.name(), lengthsText(m_grid.volume), type().name());
        }
    }

    DatasetGrid m_grid;
    std::shared_ptr<ChunkCache> m_cache;
    /// Empty if the datasets have no padding.
    Index m_extent;
    std::shared_ptr<const Dataset> m_first;
    mutable std::mutex m_mutex;
    mutable std::array<std::pair<std::int64_t, std::shared_ptr<const Dataset>>, 16> m_open;
};

/// Empty if the dataset, or a file that a link on the way leads to, is missing.
std::filesystem::path fileHolding(hid_t file, const std::string& path) {
    try {
        return fileOf(hdf5::own(H5Dopen2, file, path.c_str(), H5P_DEFAULT));
    } catch (const hdf5::Failure&) {
        return {};
    }
}

void countByPlanes(Shortfall& shortfall) {
    if (shortfall.rank == 2) {
        std::vector<bool> planes;
        for (const bool readable : shortfall.readable) {
            planes.insert(planes.end(), shortfall.planesEach, readable);
        }
        shortfall.rank = 3;
        shortfall.readable = std::move(planes);
        shortfall.planesEach = 1;
    }
}

/// Volumes are written in turn, and from their first chunk to their last. So an interruption is looked for in
/// the last of them, and further back for as long as it shows.
void findUnwrittenEnd(Shortfall& shortfall, const GridArray& array) {
    constexpr std::int64_t alwaysChecked = 64;
    const std::vector<bool> volumes = shortfall.readable;
    const std::int64_t last = volumes.rend() - std::find(volumes.rbegin(), volumes.rend(), true) - 1;
    const std::int64_t depth = shortfall.planesEach;
    const bool byPlanes = std::ssize(volumes) * depth <= limits::planes;
    const bool allPresent = shortfall.cause.empty();
    for (std::int64_t entry = last, faulty = last; entry >= std::max<std::int64_t>(0, faulty - alwaysChecked);
         --entry) {
        if (!volumes[entry] || array.dataset(entry)->holdsLastChunk()) {
            continue;
        }
        const std::shared_ptr<const Dataset> dataset = array.dataset(entry);
        const ChunkCensus census = dataset->census();
        const std::string cause =
            whyChunksAreLost(census, makeAxes("ZYX", census.shape), {.storesEmptyEnd = entry == last});
        if (cause.empty()) {
            continue;
        }
        faulty = entry;
        shortfall.cause = fmt::format("in {}, {}", array.pathOf(entry), cause);
        shortfall.mayBeSparse = allPresent;
        if (byPlanes) {
            countByPlanes(shortfall);
            const std::vector<bool> whole = census.wholePlanes(1);
            std::copy(whole.begin(), whole.end(), shortfall.readable.begin() + entry * depth);
        } else {
            shortfall.readable[entry] = false;
        }
    }
}

} // namespace

StoredImage assembleGrid(DatasetGrid grid, const OpenRequest& request) {
    const std::int64_t entries = product(Index{grid.timePoints, grid.channels});
    if (entries == 0 || entries > limits::datasets) {
        fail("it claims {} time points of {} channels, and from 1 to {} volumes are supported",
             grid.timePoints, grid.channels, limits::datasets);
    }
    if (fileHolding(grid.file, grid.pathOf(0, 0)).empty()) {
        fail("its first volume, {}, is missing, or is in a linked file that is", grid.pathOf(0, 0));
    }
    const auto array = std::make_shared<GridArray>(std::move(grid), request.cache);
    const DatasetGrid& held = array->grid();
    StoredImage image;
    image.array = array;
    image.type = array->type();
    image.axes =
        makeAxes("TCZYX", {held.timePoints, held.channels, held.volume[0], held.volume[1], held.volume[2]});
    requireSupportedSize(image.axes);
    image.description.typeOrigin = "HDF5 dataset";
    image.description.files = {request.path, fileOf(held.file)};
    image.shortfall = {2, std::vector(entries, true), held.volume[0], {}};
    for (std::int64_t entry = entries - 1; entry >= 0; --entry) {
        if (const std::filesystem::path file = fileHolding(held.file, array->pathOf(entry)); !file.empty()) {
            image.description.files.push_back(file);
        } else {
            image.shortfall.readable[entry] = false;
            image.shortfall.cause = array->pathOf(entry) + " is missing";
        }
    }
    if (!request.options.sparse) {
        findUnwrittenEnd(image.shortfall, *array);
    }
    return image;
}

} // namespace apr::readers
