#pragma once

#include "engine/formats/readers/array/chunk_cache.h"
#include "engine/formats/readers/array/chunk_census.h"
#include "engine/formats/readers/zarr/array_metadata.h"
#include "engine/formats/readers/zarr/zarr_store.h"

namespace apr::readers {

/// The files of chunks or shards in an array's folder, by their numbers in `grid`, ascending. Listing takes
/// as long as there are files, whatever size the array claims.
[[nodiscard]] Index listChunkFiles(const ZarrStore& store, const std::filesystem::path& folder,
                                   std::string_view keyPrefix, std::string_view keySeparator,
                                   const Index& grid);

class ZarrArray final : public StoredArray {
public:
    /// Lists the files of its chunks.
    ZarrArray(ZarrStore store, std::filesystem::path folder, ZarrMetadata metadata,
              std::shared_ptr<ChunkCache> cache);

    [[nodiscard]] const ZarrMetadata& metadata() const { return m_metadata; }
    /// Reads the index of every shard.
    [[nodiscard]] ChunkCensus census() const;

    void read(const Region& region) const override;
    [[nodiscard]] Index chunkShape() const override { return m_metadata.chunk; }
    [[nodiscard]] std::int64_t decodedChunkBytes() const override {
        return isReadInPlace() ? 0 : m_packed.bytes();
    }

private:
    struct Extent {
        std::uint64_t offset;
        std::uint64_t bytes;

        [[nodiscard]] bool isAbsent() const { return (offset & bytes) == ~std::uint64_t{0}; }
    };

    [[nodiscard]] bool isReadInPlace() const { return m_metadata.codecs.empty() && !m_store.isZipped(); }
    [[nodiscard]] std::string keyOf(const Index& position) const;
    void readFile(const ChunkPart& part) const;
    void readShard(const StoreFile& file, const ChunkPart& part) const;
    void requireSound(const StoreFile& file, Extent extent) const;
    void decode(const StoreFile& file, Extent extent, std::int64_t owner, const ChunkPart& part) const;
    void fill(const Region& region) const;
    /// The part of a shard that lies inside the array.
    [[nodiscard]] Index shapeOfShard(const Index& position) const;
    [[nodiscard]] std::size_t indexBytes() const;
    void readIndex(const StoreFile& file, std::span<std::byte> out) const;
    [[nodiscard]] Extent extentIn(ByteView index, const Index& position) const;
    /// By their numbers in the whole array.
    [[nodiscard]] Index chunksInShard(const Index& position) const;

    ZarrStore m_store;
    std::filesystem::path m_folder;
    ZarrMetadata m_metadata;
    /// What one file holds: a shard, or else a chunk.
    Index m_fileShape;
    PackedArray m_packed;
    Index m_chunksPerFile;
    /// The files that were there on opening, by their numbers in the grid of files, ascending.
    Index m_files;
    std::shared_ptr<ChunkCache> m_cache;
};

} // namespace apr::readers
