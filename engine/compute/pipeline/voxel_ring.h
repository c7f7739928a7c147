#pragma once

#include "engine/base/read_ahead.h"
#include "engine/compute/pipeline/grid.h"

namespace apr {

using Volumes = std::vector<std::shared_ptr<const Volume>>;

/// The planes of voxels that a stage reads beyond the slab that it works on.
struct Halo {
    int ahead = 0;
    int behind = 0;
};

/// The voxels of a box of full rows on a backend, loaded plane by plane and each only once.
class VoxelRing {
public:
    /// Holds at least the last `planeCapacity` planes that were asked for.
    VoxelRing(Backend& backend, std::shared_ptr<const Volume> volume, const Box& box, int planeCapacity);

    /// The capacity for a slab and its halo. A card loads the next slab while it works on one.
    [[nodiscard]] static int planesFor(const Backend& backend, int slabPlanes, Halo halo) {
        return slabPlanes * (backend.isGpu() ? 2 : 1) + halo.ahead + halo.behind;
    }

    [[nodiscard]] bool complete() const { return m_loaded.finished(); }
    /// Starts loading what is missing below plane `end`. Backend::awaitLoads() lets steps see it.
    /// `others` are due at the same plane. Those whose file interleaves them with this one are loaded along
    /// with it.
    void loadTo(int end, std::span<VoxelRing* const> others = {});

    [[nodiscard]] const Grid& grid() const { return m_grid; }
    [[nodiscard]] VoxelType type() const { return m_volume->type(); }

private:
    [[nodiscard]] bool loadsWith(const VoxelRing& other) const;
    Backend& m_backend;
    std::shared_ptr<const Volume> m_volume;
    int m_chunkPlanes;
    Grid m_grid;
    PlaneCursor m_loaded;
    ReadAhead m_readAhead;
};

/// `mask` as uint8, which is what StructureStage takes.
[[nodiscard]] std::shared_ptr<const Volume> asByteMask(std::shared_ptr<const Volume> mask);

} // namespace apr
