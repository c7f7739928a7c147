#include "engine/compute/pipeline/limit_stage.h"

#include "engine/compute/steps/step.h"

namespace apr {

LimitStage::LimitStage(Backend& backend, Shape shape, const GuardSettings& settings, const Box& cells,
                       int slabPlanes)
    : m_backend(backend),
      m_shape(shape),
      m_rule(settings, shape),
      m_meansDone(grownWithin(cells, GuardRule::surroundRadius, cellsCovering(Box::whole(shape), 2))),
      m_limitsDone(cells) {
    const Box& means = m_meansDone.box();
    m_voxels = grownWithin({{2 * means.z.begin, 2 * means.z.end}, {2 * means.y.begin, 2 * means.y.end}, {}},
                           halo.ahead, Box::whole(shape));
    const int planes = (slabPlanes + lagVoxels) / 2 + GuardRule::surroundRadius;
    for (Grid* grid : {&m_low, &m_high, &m_peak, &m_mean, &m_coarseMean}) {
        *grid = Grid(backend, means, planes, sizeof(float));
    }
}

CellLimits LimitStage::limits() const {
    return {m_rule,
            {m_low.view<float>(), m_high.view<float>(), m_peak.view<float>(), m_mean.view<float>()},
            m_coarseMean.view<float>()};
}

void LimitStage::advance(const VoxelRing& voxels, const VoxelRing* mask, int planeEnd) {
    const CellLimits grids = limits();
    PlaneCursor meansDone = m_meansDone;
    PlaneCursor limitsDone = m_limitsDone;
    if (const Box cells = meansDone.advanceTo(planeEnd / 2); !cells.empty()) {
        visitVoxelType(voxels.type(), [&]<class Voxel>(Voxel) {
            m_backend.run(LimitCells<Voxel>{cells, grids.fine, m_rule, voxels.grid().view<Voxel>(), m_shape});
        });
    }
    const Box known = limitsDone.follow(meansDone, lagVoxels / 2);
    if (!known.empty()) {
        m_backend.run(
            FilterCells::mirrored(CellFilter::Coarse, 1, m_shape, grids.fine.mean, known, grids.coarseMean));
        if (mask != nullptr) {
            m_backend.run(MaskCells<float>{known, grids.coarseMean, mask->grid().view<std::uint8_t>(),
                                           m_shape, -INFINITY});
        }
    }
    m_meansDone = meansDone;
    m_limitsDone = limitsDone;
    m_lastCells = known;
}

} // namespace apr
