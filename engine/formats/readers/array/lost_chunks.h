#pragma once

#include "engine/formats/readers/array/chunk_census.h"

/// Writers may leave out chunks that hold only the fill value, and so does an interrupted acquisition or
/// copy. Nothing in the formats says which it was, so the chunks that are there have to tell.
namespace apr::readers {

struct LossClues {
    /// The next level of the pyramid, if the image declares one.
    const ChunkCensus* coarser = nullptr;
    /// Whether this kind of writer stores the last planes even if they are empty.
    bool storesEmptyEnd = false;
};

/// A clause that says why the absent chunks cannot be taken as empty; empty if they can. It decodes a
/// bounded sample of chunks, and none if no chunk is absent.
[[nodiscard]] std::string whyChunksAreLost(const ChunkCensus& census, const Axes& axes, LossClues clues);

/// Gives an image that is one array its shortfall if chunks are lost, and otherwise a note of the absent
/// ones.
void accountForAbsentChunks(StoredImage& image, const ChunkCensus& census, LossClues clues,
                            const SourceOptions& options);

} // namespace apr::readers
