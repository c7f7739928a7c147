#include "engine/readers/zarr/zarr_array.h"

#include "engine/readers/array/byte_order.h"

#include <fmt/ranges.h>

namespace apr::readers {
namespace {

constexpr std::size_t indexEntryBytes = 16;
/// Owners in the cache; the chunks of a shard have its number as theirs.
constexpr std::int64_t shardIndices = -1;
constexpr std::int64_t unshardedChunks = -2;

} // namespace

ZarrArray::ZarrArray(std::filesystem::path folder, ZarrMetadata metadata, std::size_t cacheBytes)
    : m_folder(std::move(folder)),
      m_metadata(std::move(metadata)),
      m_fileShape(m_metadata.shard ? m_metadata.shard->shape : m_metadata.chunk),
      m_block(m_metadata.chunk, m_metadata.type, m_metadata.order),
      m_cache(cacheBytes) {
    // OME-Zarr before 0.4 nests chunks in folders without saying so.
    if (m_metadata.keyPrefix.empty() && std::filesystem::is_directory(m_folder / "0")) {
        m_metadata.keySeparator = "/";
    }
}

std::string ZarrArray::keyOf(const Index& position) const {
    return fmt::format("{}{}", m_metadata.keyPrefix, fmt::join(position, m_metadata.keySeparator));
}

bool ZarrArray::isStored(const std::string& key) const {
    if (std::filesystem::exists(std::filesystem::symlink_status(m_folder / key))) {
        return true;
    }
    // Writers leave out chunks that hold only the fill value, but a store that has gone is not such a case.
    if (!std::filesystem::exists(m_folder / ".zarray") && !std::filesystem::exists(m_folder / "zarr.json")) {
        fail("it was removed while it was being read");
    }
    return false;
}

bool ZarrArray::lacksLastPlane(std::size_t rank) const {
    constexpr std::int64_t mostProbes = 4096;
    const Index grid = chunkCounts(m_metadata.shape, m_fileShape);
    const std::int64_t count = product(std::span(grid).subspan(rank));
    for (std::int64_t i = 0; i < count; i += divideUp(count, mostProbes)) {
        if (isStored(keyOf(unravel(product(grid) - 1 - i, grid)))) {
            return false;
        }
    }
    return true;
}

void ZarrArray::read(const Region& region) const {
    forEachChunk(m_metadata.shape, m_fileShape, region, [this](const ChunkPart& part) {
        const std::string key = keyOf(part.position);
        if (!isStored(key)) {
            fill(part.region);
            return;
        }
        try {
            readFile(InputFile(m_folder / key), part);
        } catch (const std::runtime_error& failure) {
            fail("{1}, in {0}", key, failure.what());
        }
    });
}

void ZarrArray::readFile(const InputFile& file, const ChunkPart& part) const {
    if (!m_metadata.shard) {
        readChunk(file, {0, file.size()}, unshardedChunks, part);
        return;
    }
    const std::shared_ptr<const Bytes> index = shardIndex(file, part.number);
    const auto entry = [&](std::size_t at) {
        return numberAt<std::uint64_t>(index->span(), at, m_metadata.shard->indexOrder);
    };
    forEachChunk(m_fileShape, m_metadata.chunk, part.region, [&](const ChunkPart& inner) {
        const Extent extent{entry(inner.number * indexEntryBytes), entry(inner.number * indexEntryBytes + 8)};
        if (extent.offset == ~std::uint64_t{0} && extent.bytes == ~std::uint64_t{0}) {
            fill(inner.region);
        } else {
            readChunk(file, extent, part.number, inner);
        }
    });
}

void ZarrArray::readChunk(const InputFile& file, Extent extent, std::int64_t owner,
                          const ChunkPart& part) const {
    const auto decodedBytes = static_cast<std::uint64_t>(m_block.bytes());
    const bool raw = m_metadata.codecs.empty();
    if (!file.holds(extent.offset, extent.bytes) ||
        (raw ? extent.bytes != decodedBytes : extent.bytes > 2 * decodedBytes + 4096)) {
        failOnDamagedChunk();
    }
    if (raw) {
        m_block.read(file, extent.offset, part.region);
        return;
    }
    requirePlausibleChunk(m_block.bytes(), extent.bytes);
    m_cache.read(owner, m_block, part, [&](std::span<std::byte> out) {
        decodeChunk(m_metadata.codecs, readBytes(file, extent.offset, extent.bytes).span(), out);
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
        Block(m_fileShape, {kind, sizeof voxel}).fill(reinterpret_cast<const std::byte*>(&voxel), region);
    });
}

std::shared_ptr<const Bytes> ZarrArray::shardIndex(const InputFile& file, std::int64_t shard) const {
    const ShardFormat& format = *m_metadata.shard;
    const std::size_t bytes = product(chunkCounts(m_fileShape, m_metadata.chunk)) * indexEntryBytes;
    return m_cache.get({shardIndices, shard}, bytes, [&](std::span<std::byte> out) {
        const std::size_t stored = bytes + (format.indexHasChecksum ? 4 : 0);
        const Bytes index = readBytes(file, format.indexFirst ? 0 : file.size() - stored, stored);
        (format.indexHasChecksum ? checkCrc32c : codecs::copy)(index.span(), out);
    });
}

} // namespace apr::readers
