#pragma once

#include "engine/compute/pipeline/structure_stage.h"

namespace apr {

/// Step 7 for one channel: the sums from which any cell's mean follows. Its calls mirror StructureStage's.
class ValueStage {
public:
    ValueStage(Backend& backend, const LevelPlan& plan, VoxelType type);

    /// `voxels` must cover the region and outlive the work on it.
    void beginRegion(const Box& region, const VoxelRing& voxels);
    /// Adds the region's planes below `planeEnd`, which must be loaded.
    void advance(int planeEnd);
    /// Sums the kept levels, once regions have covered the volume.
    void finish();

    [[nodiscard]] VoxelType type() const { return m_type; }

    template <class Voxel>
    [[nodiscard]] CellValues<Voxel> valuesOf(int level) const {
        return {m_plan.levels.cellSide(level), m_plan.levels.voxels(), m_voxels.as<Voxel>(),
                m_levels[level].sums.template view<CellSum<Voxel>>()};
    }

private:
    struct Level {
        Grid sums;
        PlaneCursor done;
    };

    [[nodiscard]] int finestSummedLevel() const { return m_plan.levels.finest() - 2; }
    [[nodiscard]] Box cellsOf(const Box& region, int level) const;
    void halveInto(int level);

    Backend& m_backend;
    LevelPlan m_plan;
    VoxelType m_type;
    GridView<std::byte> m_voxels;
    PlaneCursor m_voxelsDone;
    std::vector<Level> m_levels;
};

} // namespace apr
