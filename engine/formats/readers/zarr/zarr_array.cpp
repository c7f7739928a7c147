#include "engine/formats/readers/zarr/zarr_array.h"

#include "engine/formats/readers/array/byte_order.h"
#include "engine/formats/readers/array/packed_array.h"
#include "engine/formats/readers/text/plain_text.h"
#include "engine/formats/readers/zarr/array_metadata.h"

#include <fmt/ranges.h>
#include <tbb/concurrent_vector.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_for_each.h>

namespace apr::readers {
namespace {

namespace fs = std::filesystem;

/// A folder of chunks, and the leading indices that its path gives: {0, 3} for 0/3.
struct Branch {
    fs::path folder;
    Index position;
};

/// Empty unless `name` gives further indices of a chunk, as in "3" or "0.1.3".
std::optional<Index> extended(Index position, std::string_view name, const Index& grid) {
    std::string spelled;
    for (const std::string_view text : splitText(name, ".")) {
        const std::int64_t number = parseInteger(text).value_or(-1);
        if (position.size() == grid.size() || number < 0 || number >= grid[position.size()]) {
            return std::nullopt;
        }
        position.push_back(number);
        spelled += (spelled.empty() ? "" : ".") + std::to_string(number);
    }
    return !name.empty() && spelled == name ? std::optional(position) : std::nullopt;
}

constexpr std::size_t indexEntryBytes = 16;
/// The first halves of keys in the chunk cache. For the chunks of a shard, that half is the shard's number.
constexpr std::int64_t shardIndices = -1;
constexpr std::int64_t unshardedChunks = -2;

} // namespace

Index listChunkFiles(const ZarrStore& store, const fs::path& folder, std::string_view keyPrefix,
                     std::string_view keySeparator, const Index& grid) {
    const bool nested = keySeparator == "/";
    const std::string_view prefix = nested ? std::string_view() : keyPrefix;
    const std::array root{Branch{nested ? folder / keyPrefix : folder, {}}};
    tbb::concurrent_vector<std::int64_t> found;
    tbb::parallel_for_each(root, [&](const Branch& branch, tbb::feeder<Branch>& further) {
        for (const std::string& name : store.namesIn(branch.folder)) {
            const std::optional<Index> position =
                name.starts_with(prefix) ? extended(branch.position, name.substr(prefix.size()), grid)
                                         : std::nullopt;
            const std::size_t depth = position ? position->size() : 0;
            if (depth != (nested ? branch.position.size() + 1 : grid.size())) {
                continue;
            }
            if (depth == grid.size()) {
                found.push_back(ravel(*position, grid));
            } else {
                further.add({branch.folder / name, *position});
            }
        }
    });
    Index numbers(found.begin(), found.end());
    std::ranges::sort(numbers);
    return numbers;
}

ZarrArray::ZarrArray(ZarrStore store, std::filesystem::path folder, ZarrMetadata metadata,
                     std::shared_ptr<ChunkCache> cache)
    : m_store(std::move(store)),
      m_folder(std::move(folder)),
      m_metadata(std::move(metadata)),
      m_fileShape(m_metadata.shard ? m_metadata.shard->shape : m_metadata.chunk),
      m_packed(m_metadata.chunk, m_metadata.type, m_metadata.order),
      m_chunksPerFile(chunkCounts(m_fileShape, m_metadata.chunk)),
      m_cache(std::move(cache)) {
    // OME-Zarr before 0.4 nests chunks in folders without saying so.
    if (m_metadata.keyPrefix.empty() && m_store.isFolder(m_folder / "0")) {
        m_metadata.keySeparator = "/";
    }
    m_files = listChunkFiles(m_store, m_folder, m_metadata.keyPrefix, m_metadata.keySeparator,
                             chunkCounts(m_metadata.shape, m_fileShape));
}

std::string ZarrArray::keyOf(const Index& position) const {
    return fmt::format("{}{}", m_metadata.keyPrefix, fmt::join(position, m_metadata.keySeparator));
}

ChunkCensus ZarrArray::census() const {
    ChunkCensus census{this, m_metadata.type.voxelType(), m_metadata.shape, m_metadata.chunk, {}, {}};
    if (!m_metadata.shard) {
        census.stored = m_files;
        return census;
    }
    std::mutex mutex;
    tbb::parallel_for(std::size_t{0}, m_files.size(), [&](std::size_t i) {
        const Index position = unravel(m_files[i], chunkCounts(m_metadata.shape, m_fileShape));
        try {
            const Index numbers = chunksInShard(position);
            const std::scoped_lock lock(mutex);
            census.stored.insert(census.stored.end(), numbers.begin(), numbers.end());
        } catch (const ReadFailure& failure) {
            const std::scoped_lock lock(mutex);
            census.damage =
                std::max(census.damage, fmt::format("{}, in {}", failure.what(), keyOf(position)));
        }
    });
    std::ranges::sort(census.stored);
    return census;
}

void ZarrArray::read(const Region& region) const {
    forEachChunkInParallel(m_metadata.shape, m_fileShape, region, [this](const ChunkPart& part) {
        try {
            readFile(part);
        } catch (const MemoryError&) {
            throw;
        } catch (const std::runtime_error& failure) {
            fail("{}, in {}", failure.what(), keyOf(part.position));
        }
    });
}

void ZarrArray::readFile(const ChunkPart& part) const {
    const std::filesystem::path path = m_folder / keyOf(part.position);
    if (!std::ranges::binary_search(m_files, part.number)) {
        if (m_store.exists(path)) {
            fail("it is still being written");
        }
        fill(part.region);
        return;
    }
    const StoreFile file = m_store.open(path);
    if (m_metadata.shard) {
        readShard(file, part);
        return;
    }
    requireSound(file, {0, file.size()});
    isReadInPlace() ? m_packed.read(*file.inPlace(), 0, part.region)
                    : decode(file, {0, file.size()}, unshardedChunks, part);
}

void ZarrArray::readShard(const StoreFile& file, const ChunkPart& part) const {
    const auto index = m_cache->get({shardIndices, part.number}, indexBytes(),
                                    [&](std::span<std::byte> out) { readIndex(file, out); });
    std::optional<RawChunks> raw;
    if (isReadInPlace()) {
        raw.emplace(*file.inPlace(), m_packed);
    }
    const auto readChunk = [&](const ChunkPart& inner) {
        const Extent extent = extentIn(std::span(index.get(), indexBytes()), inner.position);
        if (extent.isAbsent()) {
            fill(inner.region);
            return;
        }
        requireSound(file, extent);
        raw ? raw->read(extent.offset, inner) : decode(file, extent, part.number, inner);
    };
    (raw ? forEachChunk : forEachChunkInParallel)(shapeOfShard(part.position), m_metadata.chunk, part.region,
                                                  readChunk);
    if (raw) {
        raw->finish();
    }
}

void ZarrArray::requireSound(const StoreFile& file, Extent extent) const {
    const auto decodedBytes = static_cast<std::uint64_t>(m_packed.bytes());
    if (extent.offset > file.size() || extent.bytes > file.size() - extent.offset ||
        (m_metadata.codecs.empty() ? extent.bytes != decodedBytes : extent.bytes > 2 * decodedBytes + 4096)) {
        failOnDamagedChunk();
    }
}

void ZarrArray::decode(const StoreFile& file, Extent extent, std::int64_t owner,
                       const ChunkPart& part) const {
    requirePlausibleChunk(m_packed.bytes(), extent.bytes);
    if (part.region.isPrefetch() && file.inPlace() != nullptr) {
        file.inPlace()->prefetch(extent.offset, extent.bytes);
    }
    m_cache->read(owner, m_packed, part, [&](std::span<std::byte> out) {
        decodeChunk(m_metadata.codecs, file.read(extent.offset, extent.bytes).span(), out);
    });
}

void ZarrArray::fill(const Region& region) const {
    visitVoxelType(m_metadata.type.voxelType(), [&]<class Voxel>(Voxel voxel) {
        const double value = m_metadata.fillValue;
        if (std::is_floating_point_v<Voxel> || (value >= 0 && value <= std::numeric_limits<Voxel>::max())) {
            voxel = static_cast<Voxel>(value);
        }
        const auto kind =
            std::is_floating_point_v<Voxel> ? ElementType::Kind::Float : ElementType::Kind::Unsigned;
        PackedArray(m_fileShape, {kind, sizeof voxel})
            .fill(reinterpret_cast<const std::byte*>(&voxel), region);
    });
}

Index ZarrArray::shapeOfShard(const Index& position) const {
    Index shape = m_fileShape;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        shape[axis] = std::min(shape[axis], m_metadata.shape[axis] - position[axis] * shape[axis]);
    }
    return shape;
}

std::size_t ZarrArray::indexBytes() const {
    return product(m_chunksPerFile) * indexEntryBytes;
}

void ZarrArray::readIndex(const StoreFile& file, std::span<std::byte> out) const {
    const ShardFormat& format = *m_metadata.shard;
    const std::size_t stored = out.size() + (format.indexHasChecksum ? 4 : 0);
    const Bytes index = file.read(format.indexFirst ? 0 : file.size() - stored, stored);
    (format.indexHasChecksum ? checkCrc32c : codecs::copy)(index.span(), out);
}

ZarrArray::Extent ZarrArray::extentIn(ByteView index, const Index& position) const {
    const std::size_t at = ravel(position, m_chunksPerFile) * indexEntryBytes;
    const std::endian order = m_metadata.shard->indexOrder;
    return {numberAt<std::uint64_t>(index, at, order), numberAt<std::uint64_t>(index, at + 8, order)};
}

Index ZarrArray::chunksInShard(const Index& position) const {
    const StoreFile file = m_store.open(m_folder / keyOf(position));
    const Bytes index(indexBytes());
    readIndex(file, index.span());
    const Index grid = chunkCounts(m_metadata.shape, m_metadata.chunk);
    const Index inside = chunkCounts(shapeOfShard(position), m_metadata.chunk);
    Index numbers;
    for (std::int64_t i = 0, count = product(inside); i < count; ++i) {
        Index place = unravel(i, inside);
        if (const Extent extent = extentIn(index.span(), place); !extent.isAbsent()) {
            requireSound(file, extent);
            for (std::size_t axis = 0; axis < place.size(); ++axis) {
                place[axis] += position[axis] * m_chunksPerFile[axis];
            }
            numbers.push_back(ravel(place, grid));
        }
    }
    return numbers;
}

} // namespace apr::readers
