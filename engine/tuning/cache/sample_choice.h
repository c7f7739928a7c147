#pragma once

#include "engine/base/run_control.h"
#include "engine/base/volume.h"

#include <memory>

namespace apr {

/// A grid of regions that covers a stack. The last along each axis takes up the remainder.
class RegionGrid {
public:
    RegionGrid(Shape stack, Shape region);

    /// Regions along each axis.
    [[nodiscard]] Shape counts() const { return m_counts; }
    [[nodiscard]] Shape regionShape() const { return m_region; }
    [[nodiscard]] Box region(int z, int y, int x) const;
    /// `count` regions, or all there are, spread evenly over the stack.
    [[nodiscard]] std::vector<Box> spread(std::int64_t count) const;

private:
    Shape m_stack;
    Shape m_region;
    Shape m_counts;
};

struct ChosenRegion {
    Box region;
    /// It stands for this many of its like: the inverse of its chance to be chosen.
    double weight = 1;
};

/// Picks about `count` regions for estimates of the whole stack. A quick look at a few planes of many regions
/// finds those with detail, which get a better chance, so that few regions will do even in a sparse stack.
/// It decodes about `scoutedVoxels` at most. Any leading part of the result is spread over the stack too.
[[nodiscard]] std::vector<ChosenRegion> chooseRegions(std::span<const std::shared_ptr<const Volume>> channels,
                                                      Shape regionShape, int count,
                                                      std::int64_t scoutedVoxels, const RunControl& control);

} // namespace apr
