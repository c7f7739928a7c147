#pragma once

#include "engine/formats/readers/array/chunk_cache.h"
#include "engine/formats/readers/array/chunk_census.h"
#include "engine/formats/readers/array/codecs.h"
#include "engine/formats/readers/hdf5/dataset_facts.h"

namespace apr::readers {

/// An HDF5 dataset. HDF5 runs one call at a time, so as far as possible it only says where the data is.
class Dataset final : public StoredArray {
public:
    /// `owner` tells its chunks from those of other datasets in `cache`.
    /// With `unsignedBits`, int16 is read as the uint16 that has the same bits.
    /// `extent`, if given, is the part that is image and not padding.
    Dataset(hdf5::Handle dataset, std::shared_ptr<ChunkCache> cache, std::int64_t owner, bool unsignedBits,
            const Index& extent = {});

    [[nodiscard]] hid_t handle() const { return m_dataset; }
    [[nodiscard]] const Index& shape() const { return m_shape; }
    [[nodiscard]] ElementType type() const { return m_type; }
    [[nodiscard]] bool holdsLastChunk() const;
    /// Whether the writer chose a value for the chunks that it does not write.
    [[nodiscard]] bool hasOwnFillValue() const;
    /// A dataset that is not cut into chunks counts as one.
    [[nodiscard]] ChunkCensus census() const;

    void read(const Region& region) const override;
    [[nodiscard]] Index chunkShape() const override;
    [[nodiscard]] std::int64_t decodedChunkBytes() const override;

private:
    using ChunkVisitor = std::function<void(const Index& position, std::uint64_t address)>;

    void planChunks(const Index& storedShape);
    void forEachStoredChunk(const ChunkVisitor& visit) const;
    /// Empty if the chunks cannot be listed, or are too many.
    [[nodiscard]] std::vector<std::uint64_t> chunkAddresses() const;
    [[nodiscard]] std::vector<hsize_t> originOf(const Index& position) const;
    [[nodiscard]] std::uint64_t storedBytes(const Index& position) const;
    void prefetchEncoded(const Region& region) const;
    void decode(const Index& position, std::span<std::byte> out) const;
    void readThroughLibrary(const Index& position, std::span<std::byte> out) const;

    hdf5::Handle m_dataset;
    hdf5::Handle m_properties;
    hdf5::Handle m_memoryType;
    H5D_layout_t m_layout;
    Index m_shape;
    Index m_chunk;
    ElementType m_type;
    std::shared_ptr<ChunkCache> m_cache;
    std::int64_t m_owner;
    /// Empty if decoding is left to HDF5.
    std::optional<std::vector<Codec>> m_decoders;
    /// Of each chunk that is stored raw, and 0 for the others. A contiguous dataset is one chunk.
    std::vector<std::uint64_t> m_addresses;
    std::optional<InputFile> m_file;
    /// Only prefetching needs to know where encoded chunks are.
    mutable std::once_flag m_encodedListed;
    mutable std::vector<std::uint64_t> m_encodedAddresses;
};

} // namespace apr::readers
