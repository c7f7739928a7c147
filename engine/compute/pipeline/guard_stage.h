#pragma once

#include "engine/compute/pipeline/level_plan.h"
#include "engine/compute/pipeline/limit_stage.h"

#include <optional>
#include <vector>

namespace apr {

/// The cells that the guard splits for one channel, on every level. The volume has three levels or more.
///
/// Balance lets a split reach less than one cell of any level, so the region's neighbourhood is margin
/// enough. For the same reason a level is known wherever StructureStage has settled it.
class GuardStage {
public:
    GuardStage(Backend& backend, const LevelPlan& plan, const GuardSettings& settings);

    [[nodiscard]] const GuardSettings& settings() const { return m_settings; }

    /// After the last region it settles the kept levels too, so regions must have covered the volume by then.
    void beginRegion(const Box& region, bool isLast);
    [[nodiscard]] const Box& region() const { return m_region; }
    /// The stage that reads the voxels for it; valid until it has finished.
    [[nodiscard]] const LimitStage& cellLimits() const { return *m_cellLimits; }

    /// As LimitStage::advance().
    void advance(const VoxelRing& voxels, const VoxelRing* mask, int planeEnd);
    [[nodiscard]] bool finished() const { return m_done.back().split.finished(); }
    /// The planes of cells of side 2 that it has tested.
    [[nodiscard]] int ready() const { return m_done.back().split.ready(); }

    /// One bit per cell in CellWord items, for levels below the finest.
    [[nodiscard]] const Grid& split(int level) const { return m_levels[level].split; }

private:
    struct Level {
        Grid limits;
        Grid split;
    };
    struct Progress {
        PlaneCursor limits;
        PlaneCursor split;
    };

    void followLimits();
    /// Also finds the limits of `parents`, the cells of side 4 that they complete.
    void testCells(const Box& cells, const Box& parents);
    void settle(int level, Progress& own, const Progress& children);

    Backend& m_backend;
    LevelPlan m_plan;
    GuardSettings m_settings;
    Box m_region;
    bool m_isLast = false;
    std::optional<LimitStage> m_cellLimits;
    Grid m_surroundMean;
    Grid m_flags;
    /// Both are indexed by level, up to the cells of side 2.
    std::vector<Level> m_levels;
    std::vector<Progress> m_done;
};

} // namespace apr
