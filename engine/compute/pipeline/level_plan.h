#pragma once

#include "engine/compute/method/cell_bits.h"
#include "engine/compute/pipeline/field_stage.h"

namespace apr {

/// How the levels of a volume pass through memory.
struct LevelPlan {
    Levels levels;
    /// Finer levels stream through rings, region by region. This one and the coarser ones are kept for the
    /// whole volume and finished last. From 0 to the finest but two; −1 if there is only level 1.
    int keptLevel;
    /// The most planes of voxels that one advance adds.
    int slabPlanes;
    /// No result is dropped: the rings are as deep as the region, of which there is only one.
    bool keepsAll = false;
    /// Nor are the means of the smoothing, so that other passes can copy them.
    bool keepsMeans = false;

    /// The coarsest level that a region works on.
    [[nodiscard]] int regionLevel() const { return std::max(keptLevel, 0); }
    /// Regions begin and end on multiples of this many voxels, or at the volume's end.
    [[nodiscard]] int regionAlignment() const { return levels.cellSide(regionLevel()); }
    /// The voxels whose required levels decide the structure of `region`.
    [[nodiscard]] Box neighbourhood(const Box& region) const {
        return grownWithin(region, regionAlignment(), Box::whole(levels.voxels()));
    }
    /// How many planes of a streamed level can be in use at once.
    [[nodiscard]] int ringPlanes(int level) const {
        // A plane waits for its sibling, and then for the neighbour of its parent.
        constexpr int waitingPlanes = 5;
        return keepsAll
                   ? maxAxisLength
                   : divideUp(slabPlanes + FieldLayout::maxLagVoxels, levels.cellSide(level)) + waitingPlanes;
    }
};

/// The words of bits that hold `cells`, which begin at column 0.
[[nodiscard]] constexpr Box asWords(Box cells) {
    cells.x.end = wordsInRow(cells.x.end);
    return cells;
}

} // namespace apr
