#pragma once

#include "engine/tuning/cache/crop_geometry.h"

namespace apr {

/// A tile's smoothing. Each segment is smoothed on its own, so any other crop would arrive at the same bits.
struct SmoothedPart {
    CropGeometry tile;
    /// On the CPU. It keeps its means, and may be unfinished.
    const FieldStage* stage;
};

/// The SmoothingShortcut of a tile or a whole stack on the CPU. It copies what the `parts` have smoothed, and
/// gives zeros to the columns that a tile only reads as its halo.
[[nodiscard]] std::vector<Box> takeSmoothed(std::span<const SmoothedPart> parts, const CropGeometry& geometry,
                                            const FieldStage& stage, const Box& segments);

} // namespace apr
