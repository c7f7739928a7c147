#include "engine/readers/hdf5/dataset_grid.h"

#include "engine/readers/limits.h"
#include "engine/readers/read_failure.h"

#include <fmt/format.h>

#include <algorithm>

namespace apr::readers {
namespace {

class GridArray final : public StoredArray {
public:
    GridArray(DatasetGrid grid, std::size_t cacheBytes)
        : m_grid(std::move(grid)),
          m_cache(std::make_shared<ChunkCache>(cacheBytes)),
          m_first(open(0)),
          m_cropped(!m_grid.volume.empty()) {
        m_grid.volume = m_cropped ? m_grid.volume : m_first->shape();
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

    void read(const Region& region) const override {
        forEachSubarray(
            {m_grid.timePoints, m_grid.channels}, region,
            [this](std::int64_t entry, const Region& inDataset) { dataset(entry)->read(inDataset); });
    }

    /// Up to the last plane that holds a chunk.
    [[nodiscard]] std::int64_t writtenDepth(std::int64_t entry) const {
        const std::vector<bool> written = dataset(entry)->writtenPlanes(1);
        return written.empty() ? m_grid.volume[0]
                               : written.rend() - std::find(written.rbegin(), written.rend(), true);
    }

private:
    [[nodiscard]] std::shared_ptr<const Dataset> open(std::int64_t entry) const {
        return std::make_shared<Dataset>(hdf5::own(H5Dopen2, m_grid.file, pathOf(entry).c_str(), H5P_DEFAULT),
                                         m_cache, entry, m_grid.unsignedBits);
    }

    void requireAlike(std::int64_t entry, const Index& shape, ElementType elementType) const {
        const bool fits = m_cropped ? std::ranges::equal(shape, m_grid.volume, std::greater_equal())
                                    : shape == m_grid.volume;
        if (shape.size() != 3 || !fits || elementType.name() != type().name()) {
            fail("{} is {}, {}, where the image is {}, {}", pathOf(entry), lengthsText(shape),
                 elementType.name(), lengthsText(m_grid.volume), type().name());
        }
    }

    /// Only the last few stay open, since each may hold a file of its own.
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

    DatasetGrid m_grid;
    std::shared_ptr<ChunkCache> m_cache;
    std::shared_ptr<const Dataset> m_first;
    bool m_cropped;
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

/// An interruption leaves the end of the last volume unwritten. Chunks absent elsewhere are empty ones.
void findUnwrittenEnd(Shortfall& shortfall, const GridArray& array) {
    const std::vector<bool>& volumes = shortfall.readable;
    const std::int64_t last = volumes.rend() - std::find(volumes.rbegin(), volumes.rend(), true) - 1;
    const std::int64_t depth = shortfall.planesEach;
    const std::int64_t written = array.writtenDepth(last);
    if (written >= depth) {
        return;
    }
    const std::string cause = array.pathOf(last) + " was not written to its end";
    if (std::ssize(volumes) * depth > limits::planes) {
        shortfall.readable[last] = false;
        shortfall.cause = cause;
        return;
    }
    std::vector<bool> planes(volumes.size() * depth);
    for (std::int64_t plane = 0; plane < last * depth + written; ++plane) {
        planes[plane] = volumes[plane / depth];
    }
    shortfall = {3, std::move(planes), 1, cause};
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
    const auto array = std::make_shared<GridArray>(std::move(grid), request.cacheBytes);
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
    findUnwrittenEnd(image.shortfall, *array);
    return image;
}

} // namespace apr::readers
