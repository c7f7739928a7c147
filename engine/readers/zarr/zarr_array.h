#pragma once

#include "engine/readers/array/chunk_cache.h"
#include "engine/readers/array/stored_image.h"
#include "engine/readers/zarr/array_metadata.h"

namespace apr::readers {

class ZarrArray final : public StoredArray {
public:
    ZarrArray(std::filesystem::path folder, ZarrMetadata metadata, std::size_t cacheBytes);

    [[nodiscard]] const ZarrMetadata& metadata() const { return m_metadata; }
    /// Whether no chunk is stored at the last position on the first `rank` axes.
    [[nodiscard]] bool lacksLastPlane(std::size_t rank) const;

    void read(const Region& region) const override;
    [[nodiscard]] Index chunkShape() const override { return m_metadata.chunk; }

private:
    struct Extent {
        std::uint64_t offset;
        std::uint64_t bytes;
    };

    [[nodiscard]] std::string keyOf(const Index& position) const;
    [[nodiscard]] bool isStored(const std::string& key) const;
    void readFile(const InputFile& file, const ChunkPart& part) const;
    void readChunk(const InputFile& file, Extent extent, std::int64_t owner, const ChunkPart& part) const;
    void fill(const Region& region) const;
    [[nodiscard]] std::shared_ptr<const Bytes> shardIndex(const InputFile& file, std::int64_t shard) const;

    std::filesystem::path m_folder;
    ZarrMetadata m_metadata;
    /// What one file holds: a shard, or else a chunk.
    Index m_fileShape;
    Block m_block;
    mutable ChunkCache m_cache;
};

} // namespace apr::readers
