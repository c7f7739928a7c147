#include "engine/compute/pipeline/value_stage.h"

#include "engine/compute/steps/step.h"

namespace apr {
namespace {

Grid makeSums(Backend& backend, const Box& cells, int planes, VoxelType type) {
    const std::size_t bytes = visitVoxelType(type, []<class Voxel>(Voxel) { return sizeof(CellSum<Voxel>); });
    return {backend, cells, planes, bytes, Grid::Rows::Packed};
}

} // namespace

ValueStage::ValueStage(Backend& backend, const LevelPlan& plan, VoxelType type)
    : m_backend(backend), m_plan(plan), m_type(type), m_levels(plan.levels.finest() + 1) {
    for (int level = 0; level <= plan.keptLevel; ++level) {
        m_levels[level].sums = makeSums(backend, Box::whole(plan.levels.grid(level)), maxAxisLength, type);
    }
}

Box ValueStage::cellsOf(const Box& region, int level) const {
    return cellsCovering(region, m_plan.levels.cellSide(level));
}

void ValueStage::beginRegion(const Box& region, const VoxelRing& voxels) {
    m_voxels = voxels.grid().view<std::byte>();
    m_voxelsDone = PlaneCursor(region);
    for (int level = m_plan.regionLevel(); level <= finestSummedLevel(); ++level) {
        Level& own = m_levels[level];
        own.done = PlaneCursor(cellsOf(region, level));
        if (level > m_plan.keptLevel) {
            own.sums = {};
            own.sums = makeSums(m_backend, own.done.box(), m_plan.ringPlanes(level), m_type);
        }
    }
}

void ValueStage::advance(int planeEnd) {
    if (finestSummedLevel() < 0) {
        return;
    }
    m_voxelsDone.advanceTo(planeEnd);
    Level& finest = m_levels[finestSummedLevel()];
    const Box cells = finest.done.follow(m_voxelsDone, 0, summedCellSide);
    if (cells.empty()) {
        return;
    }
    m_backend.awaitLoads();
    visitVoxelType(m_type, [&]<class Voxel>(Voxel) {
        m_backend.run(SumVoxels<Voxel>{cells, finest.sums.view<CellSum<Voxel>>(), m_voxels.as<Voxel>(),
                                       m_plan.levels.voxels()});
    });
    for (int level = finestSummedLevel() - 1; level >= m_plan.regionLevel(); --level) {
        halveInto(level);
    }
}

void ValueStage::finish() {
    for (int level = m_plan.keptLevel - 1; level >= 0; --level) {
        m_levels[level].done = PlaneCursor(Box::whole(m_plan.levels.grid(level)));
        halveInto(level);
    }
}

void ValueStage::halveInto(int level) {
    const Level& children = m_levels[level + 1];
    const Box cells = m_levels[level].done.follow(children.done, 0, 2);
    if (cells.empty()) {
        return;
    }
    visitVoxelType(m_type, [&]<class Voxel>(Voxel) {
        m_backend.run(HalveSums<Voxel>{cells, m_levels[level].sums.view<CellSum<Voxel>>(),
                                       children.sums.view<CellSum<Voxel>>(), m_plan.levels.grid(level + 1)});
    });
}

} // namespace apr
