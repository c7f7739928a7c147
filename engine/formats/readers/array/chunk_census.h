#pragma once

#include "engine/formats/readers/array/stored_image.h"

/// Writers may leave out chunks that hold only the fill value, and so does an interrupted acquisition or
/// copy. Nothing in the formats says which it was, so the chunks that are there have to tell.

namespace apr::readers {

/// A stored chunk and the absent one beside it along `axis`.
struct Border {
    std::int64_t stored;
    std::int64_t absent;
    std::size_t axis;
};

/// Which chunks of a Zarr array or an HDF5 dataset are stored. The others read as its fill value.
struct ChunkCensus {
    /// It must outlive the census.
    const StoredArray* array = nullptr;
    VoxelType type = VoxelType::UInt8;
    Index shape;
    Index chunk;
    /// Their numbers in the grid of chunks, ascending.
    Index stored;
    /// If not empty, a clause that says why some chunks cannot be found.
    std::string damage;

    [[nodiscard]] Index grid() const { return chunkCounts(shape, chunk); }
    [[nodiscard]] std::int64_t absentCount() const { return product(grid()) - std::ssize(stored); }
    [[nodiscard]] bool holds(std::int64_t number) const;
    /// The elements of a chunk that lie inside the array.
    [[nodiscard]] Region regionOf(std::int64_t number) const;
    /// For each position on the first `rank` axes, whether all of its chunks are stored.
    [[nodiscard]] std::vector<bool> wholePlanes(std::size_t rank) const;
    /// Whether a time point or channel has no chunk at all.
    [[nodiscard]] bool lacksWholeVolume(const Axes& axes) const;
    /// Along z, y and x.
    [[nodiscard]] std::vector<Border> borders(const Axes& axes) const;

    /// The voxels of a region's first time point and channel, and only a part of a huge one.
    [[nodiscard]] std::vector<float> read(Region region, const Axes& axes) const;
    /// Call it only if a chunk is absent.
    [[nodiscard]] float fillValue(const Axes& axes) const;
};

struct LossClues {
    /// The next level of the pyramid, if the image declares one.
    const ChunkCensus* coarser = nullptr;
    /// Whether this kind of writer stores the last planes even if they are empty.
    bool storesEmptyEnd = false;
};

/// A clause that says why the absent chunks cannot be taken as empty; empty if they can. It decodes a
/// bounded sample of chunks, and none if no chunk is absent.
[[nodiscard]] std::string whyChunksAreLost(const ChunkCensus& census, const Axes& axes, LossClues clues);

/// For an image that is one array: sets its shortfall if chunks are lost, or else notes the absent ones.
void accountForAbsentChunks(StoredImage& image, const ChunkCensus& census, LossClues clues,
                            const SourceOptions& options);

} // namespace apr::readers
