#pragma once

#include "engine/hdf5/objects.h"
#include "engine/readers/array/chunk_cache.h"
#include "engine/readers/array/codecs.h"
#include "engine/readers/array/stored_image.h"

namespace apr::readers {

/// Empty unless the dataset holds plain numbers.
[[nodiscard]] std::optional<ElementType> elementTypeOf(hid_t dataset);
[[nodiscard]] Index shapeOf(hid_t dataset);
/// Where an object really is, which an external link makes another file than the one opened.
[[nodiscard]] std::filesystem::path fileOf(hid_t object);

/// An HDF5 dataset. HDF5 runs one call at a time, so as far as possible it only says where the data is.
class Dataset final : public StoredArray {
public:
    /// `owner` tells its chunks from those of other datasets in `cache`.
    /// With `unsignedBits`, int16 is read as the uint16 that has the same bits.
    Dataset(hdf5::Handle dataset, std::shared_ptr<ChunkCache> cache, std::int64_t owner, bool unsignedBits);

    [[nodiscard]] hid_t handle() const { return m_dataset; }
    [[nodiscard]] const Index& shape() const { return m_shape; }
    [[nodiscard]] ElementType type() const { return m_type; }
    /// With those that a virtual dataset draws on. Fails if one is missing, as HDF5 would read it as zeros.
    [[nodiscard]] std::vector<std::filesystem::path> files() const;
    /// For each position on the first `rank` axes, whether any chunk was written there. Empty if the last
    /// chunk was, or if the writer chose a value for those that were not.
    [[nodiscard]] std::vector<bool> writtenPlanes(std::size_t rank) const;

    void read(const Region& region) const override;
    [[nodiscard]] Index chunkShape() const override;

private:
    using ChunkVisitor = std::function<void(const Index& position, std::uint64_t address)>;

    void planChunks();
    void forEachStoredChunk(const ChunkVisitor& visit) const;
    [[nodiscard]] std::vector<hsize_t> originOf(const Index& position) const;
    [[nodiscard]] std::uint64_t storedBytes(const Index& position) const;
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
};

} // namespace apr::readers
