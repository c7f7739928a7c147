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
    : m_backend(backend), m_plan(plan), m_type(type), m_sums(plan.levels.finest() + 1) {
    for (int level = 0; level <= plan.keptLevel; ++level) {
        m_sums[level] = makeSums(backend, Box::whole(plan.levels.grid(level)), maxAxisLength, type);
    }
}

void ValueStage::beginRegion(const Box& region, bool isLast) {
    m_voxelsDone = PlaneCursor(region);
    m_isLast = isLast;
    for (int level = m_plan.keptLevel + 1; level <= finestSummedLevel(); ++level) {
        m_sums[level] = {};
        m_sums[level] = makeSums(m_backend, cellsCovering(region, m_plan.levels.cellSide(level)),
                                 m_plan.ringPlanes(level), m_type);
    }
}

void ValueStage::advance(const VoxelRing& voxels, int planeEnd) {
    m_voxels = voxels.grid().view<std::byte>();
    PlaneCursor done = m_voxelsDone;
    if (done.advanceTo(planeEnd).empty()) {
        return;
    }
    for (int level = finestSummedLevel(); level >= 0; --level) {
        const Box cells = level >= m_plan.keptLevel
                              ? done.cellsCompletedSince(m_voxelsDone, m_plan.levels.cellSide(level))
                          : m_isLast && done.finished() ? m_sums[level].box()
                                                        : Box{};
        if (cells.empty()) {
            break;
        }
        visitVoxelType(m_type, [&]<class Voxel>(Voxel) {
            const auto sums = m_sums[level].view<CellSum<Voxel>>();
            if (level == finestSummedLevel()) {
                m_backend.run(SumVoxels<Voxel>{cells, sums, m_voxels.as<Voxel>(), m_plan.levels.voxels()});
            } else {
                m_backend.run(HalveSums<Voxel>{cells, sums, m_sums[level + 1].view<CellSum<Voxel>>(),
                                               m_plan.levels.grid(level + 1)});
            }
        });
    }
    m_voxelsDone = done;
}

} // namespace apr
