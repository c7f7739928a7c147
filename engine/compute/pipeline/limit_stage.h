#pragma once

#include "engine/compute/pipeline/voxel_ring.h"
#include "engine/compute/steps/guard_steps.h"

namespace apr {

/// The guard's limits for the cells of side 2 of one channel, slab by slab. The guard splits cells by them,
/// and the search for lost places judges stored values by them.
class LimitStage {
public:
    /// The fine means of a slab's last cells read one plane beyond it.
    static constexpr Halo halo{1, 1};
    /// The limits trail the slab by this many voxels: a block of LossRule, which covers the guard's halo.
    static constexpr int lagVoxels = LossRule::blockSide;
    static_assert(lagVoxels >= GuardRule::haloVoxels);

    /// `cells` spans the full width. `slabPlanes` is a multiple of lagVoxels.
    LimitStage(Backend& backend, Shape shape, const GuardSettings& settings, const Box& cells,
               int slabPlanes);

    /// All that it reads.
    [[nodiscard]] const Box& voxels() const { return m_voxels; }
    /// The planes of voxels that it has yet to work on. It is never empty, so that one more slab always
    /// follows.
    [[nodiscard]] Range planesLeft() const {
        return {std::min(2 * m_meansDone.ready(), m_voxels.z.end - 1), m_voxels.z.end};
    }

    /// Works on the slab that ends at `planeEnd`, unless it has done so before. The ring must hold the slab
    /// and its halo; `mask` is null, or uint8 and loaded. If it is cancelled, it can be called again.
    void advance(const VoxelRing& voxels, const VoxelRing* mask, int planeEnd);

    /// The cells whose limits the last advance() found. Only they can be read.
    [[nodiscard]] const Box& lastCells() const { return m_lastCells; }
    [[nodiscard]] CellLimits limits() const;

private:
    Backend& m_backend;
    Shape m_shape;
    GuardRule m_rule;
    PlaneCursor m_meansDone;
    PlaneCursor m_limitsDone;
    Box m_voxels;
    Box m_lastCells;
    Grid m_low;
    Grid m_high;
    Grid m_peak;
    Grid m_mean;
    Grid m_coarseMean;
};

} // namespace apr
