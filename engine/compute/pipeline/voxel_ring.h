#pragma once

#include "engine/compute/pipeline/grid.h"

namespace apr {

/// The voxels of a box of full rows on a backend, loaded plane by plane and each only once.
class VoxelRing {
public:
    /// Holds at least the last `planeCapacity` planes that were asked for.
    VoxelRing(Backend& backend, std::shared_ptr<const Volume> volume, const Box& box, int planeCapacity);

    /// Starts loading what is missing below plane `end`. Backend::awaitLoads() lets steps see it.
    void loadTo(int end);

    [[nodiscard]] const Grid& grid() const { return m_grid; }
    [[nodiscard]] VoxelType type() const { return m_volume->type(); }

private:
    Backend& m_backend;
    std::shared_ptr<const Volume> m_volume;
    int m_chunkPlanes;
    Grid m_grid;
    PlaneCursor m_loaded;
};

/// `mask` as uint8, which is what StructureStage takes.
[[nodiscard]] std::shared_ptr<const Volume> asByteMask(std::shared_ptr<const Volume> mask);

} // namespace apr
