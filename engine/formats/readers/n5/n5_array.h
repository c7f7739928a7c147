#pragma once

#include "engine/formats/readers/array/chunk_cache.h"
#include "engine/formats/readers/array/chunk_census.h"
#include "engine/formats/readers/array/codecs.h"
#include "engine/formats/readers/text/json.h"

namespace apr::readers {

/// An N5 dataset. N5 lists axes from the fastest, whereas they are slowest first here as everywhere else.
class N5Array final : public StoredArray {
public:
    /// Lists the files of its chunks. `owner` tells them from those of other datasets in the cache.
    N5Array(std::filesystem::path folder, const Json& attributes, std::shared_ptr<ChunkCache> cache,
            std::int64_t owner = 0);

    [[nodiscard]] const Index& shape() const { return m_census.shape; }
    [[nodiscard]] ElementType type() const { return m_type; }
    [[nodiscard]] const ChunkCensus& census() const { return m_census; }

    void read(const Region& region) const override;
    [[nodiscard]] Index chunkShape() const override { return m_census.chunk; }
    [[nodiscard]] std::int64_t decodedChunkBytes() const override {
        return m_codecs.empty() ? 0 : PackedArray(m_census.chunk, m_type).bytes();
    }

private:
    void readChunk(const std::filesystem::path& path, const ChunkPart& part) const;

    std::filesystem::path m_folder;
    ElementType m_type;
    std::vector<Codec> m_codecs;
    ChunkCensus m_census;
    std::shared_ptr<ChunkCache> m_cache;
    std::int64_t m_owner;
};

} // namespace apr::readers
