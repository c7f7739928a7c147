#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace apr::readers {

/// A position or a length on each axis of an array, slowest axis first.
using Index = std::vector<std::int64_t>;

/// Saturates at the largest int64, so that it is safe on lengths from a file.
[[nodiscard]] std::int64_t product(std::span<const std::int64_t> lengths);
[[nodiscard]] Index unravel(std::int64_t flat, const Index& shape);
[[nodiscard]] std::int64_t ravel(const Index& position, const Index& shape);

struct AxisRange {
    std::int64_t begin = 0;
    std::int64_t count = 1;
    /// Bytes between neighbours in the output.
    std::int64_t outStride = 0;
};

/// A box of an array, longer than 1 on at most three axes, and where its voxels go.
struct Region {
    std::vector<AxisRange> axes;
    std::byte* out = nullptr;

    /// Reading a region that has no output, and strides of 0, only prefetches its stored bytes.
    [[nodiscard]] bool isPrefetch() const { return out == nullptr; }
    [[nodiscard]] std::int64_t elements() const;
};

/// The share of a region that lies in one chunk.
struct ChunkPart {
    /// In the grid of chunks.
    Index position;
    /// The chunk's index in the grid of chunks, last axis fastest.
    std::int64_t number = 0;
    /// Relative to the chunk's first element.
    Region region;
    /// How many of the chunk's elements lie inside the array.
    std::int64_t chunkElements = 0;

    [[nodiscard]] bool isWhole() const { return region.elements() == chunkElements; }
};

[[nodiscard]] Index chunkCounts(const Index& shape, const Index& chunk);

void forEachChunk(const Index& shape, const Index& chunk, const Region& region,
                  const std::function<void(const ChunkPart&)>& visit);

/// Likewise, with the help of idle threads: a row of large chunks is more than one thread should decode.
void forEachChunkInParallel(const Index& shape, const Index& chunk, const Region& region,
                            const std::function<void(const ChunkPart&)>& visit);

/// Visits each position on the first `leading` axes, with the region on the remaining axes.
void forEachSubarray(const Index& leading, const Region& region,
                     const std::function<void(std::int64_t number, const Region&)>& visit);

} // namespace apr::readers
