#pragma once

#include "engine/compute/pipeline/structure_stage.h"

namespace apr {

/// Step 7 for one channel: the sums from which any cell's mean follows.
class ValueStage {
public:
    /// Cells smaller than summedCellSide take their values from the voxels, once they are settled.
    static constexpr Halo halo{0, StructureStage::lagVoxels(summedCellSide)};

    ValueStage(Backend& backend, const LevelPlan& plan, VoxelType type);

    /// After the last region it sums the kept levels too, so regions must have covered the volume by then.
    void beginRegion(const Box& region, bool isLast);
    /// Adds the region's planes below `planeEnd`. `voxels` holds them, and outlives the use of their values.
    /// If it is cancelled, it can be called again.
    void advance(const VoxelRing& voxels, int planeEnd);

    [[nodiscard]] const Box& region() const { return m_voxelsDone.box(); }
    [[nodiscard]] Range planesLeft() const { return m_voxelsDone.planesLeft(); }

    [[nodiscard]] const Levels& levels() const { return m_plan.levels; }
    [[nodiscard]] VoxelType type() const { return m_type; }

    template <class Voxel>
    [[nodiscard]] CellValues<Voxel> valuesOf(int level, const ValueRule& rule) const {
        return {m_plan.levels.cellSide(level), m_plan.levels.voxels(), m_voxels.as<Voxel>(),
                m_sums[level].template view<CellSum<Voxel>>(), rule};
    }

private:
    [[nodiscard]] int finestSummedLevel() const { return m_plan.levels.finest() - 2; }
    Backend& m_backend;
    LevelPlan m_plan;
    VoxelType m_type;
    GridView<std::byte> m_voxels;
    PlaneCursor m_voxelsDone;
    bool m_isLast = false;
    /// Indexed by level.
    std::vector<Grid> m_sums;
};

} // namespace apr
