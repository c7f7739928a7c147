#pragma once

#include "engine/base/platform/input_file.h"
#include "engine/formats/readers/array/element_type.h"
#include "engine/formats/readers/array/region.h"

#include <memory>

namespace apr::readers {

/// Uninitialised bytes.
class Bytes {
public:
    explicit Bytes(std::size_t size = 0)
        : m_data(std::make_unique_for_overwrite<std::byte[]>(size)), m_size(size) {}

    [[nodiscard]] std::byte* data() const { return m_data.get(); }
    [[nodiscard]] std::size_t size() const { return m_size; }
    [[nodiscard]] std::span<std::byte> span() const { return {data(), m_size}; }

private:
    std::unique_ptr<std::byte[]> m_data;
    std::size_t m_size;
};

/// Reads stored bytes, after checking their count against the file.
[[nodiscard]] Bytes readBytes(const InputFile& file, std::uint64_t offset, std::uint64_t count);

/// Joins ranges of a file that follow each other, so that the disk gets few and long requests.
class Prefetcher {
public:
    /// `file` must outlive it.
    explicit Prefetcher(const InputFile& file) : m_file(&file) {}
    Prefetcher(const Prefetcher&) = delete;
    Prefetcher& operator=(const Prefetcher&) = delete;
    ~Prefetcher() { m_file->prefetch(m_begin, m_end - m_begin); }

    void add(std::uint64_t offset, std::uint64_t bytes);

private:
    const InputFile* m_file;
    std::uint64_t m_begin = 0;
    std::uint64_t m_end = 0;
};

/// Elements that lie together, in memory or in a file: a chunk, a page, a whole dataset.
class PackedArray {
public:
    /// Read at once: small enough to be still in the processor's cache when it is converted.
    static constexpr std::int64_t pieceBytes = 256 << 10;

    /// `order` lists the axes from the slowest in storage to the fastest; by default as they come.
    PackedArray(const Index& shape, ElementType type, const Index& order = {});

    /// With gaps, such as padded rows. The strides are multiples of an element, and the axes do not overlap.
    [[nodiscard]] static PackedArray withStrides(Index strideBytes, ElementType type, std::int64_t bytes);

    [[nodiscard]] ElementType type() const { return m_type; }
    [[nodiscard]] std::int64_t bytes() const { return m_bytes; }

    /// Converts a region of the array at `elements` to voxels.
    void copy(const std::byte* elements, const Region& region) const;
    /// Likewise for an array in a file, reading straight into the output where the types allow.
    void read(const InputFile& file, std::uint64_t offset, const Region& region) const;
    void prefetch(Prefetcher& file, std::uint64_t offset, const Region& region) const;
    /// Gives all of a region the value of one element.
    void fill(const std::byte* element, const Region& region) const;
    void fillWithZeros(const Region& region) const;
    /// Whether the region's output is byte for byte the whole array.
    [[nodiscard]] bool equalsOutput(const Region& region) const;

private:
    ElementType m_type;
    Index m_strideBytes;
    std::int64_t m_bytes;
};

/// Reads uncompressed chunks of one shape from a file. Small ones that follow each other share a system call,
/// which would otherwise cost more than their bytes. Only one thread may use it.
class RawChunks {
public:
    /// Both must outlive it.
    RawChunks(const InputFile& file, const PackedArray& packed)
        : m_file(&file), m_packed(&packed), m_prefetcher(file) {}

    /// The voxels may arrive only with finish().
    void read(std::uint64_t offset, const ChunkPart& part);
    void finish();

private:
    const InputFile* m_file;
    const PackedArray* m_packed;
    Prefetcher m_prefetcher;
    std::uint64_t m_firstOffset = 0;
    std::vector<Region> m_waiting;
};

} // namespace apr::readers
