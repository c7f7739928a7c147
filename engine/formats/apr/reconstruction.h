#pragma once

#include "engine/base/particle_set.h"
#include "engine/base/volume.h"

#include <string>

namespace apr {

enum class ReconstructionMode : std::uint8_t {
    /// Each voxel has the value of its particle.
    Constant,
    /// Averaged over about the local cell size. Particles that are voxels keep their value.
    Smooth,
    /// The level of each voxel's particle, as uint8.
    Levels
};

/// The voxels of `particles`, computed box by box from the rows that the box touches. A read throws an
/// InputError that names `fileName` unless the particles cover the box exactly once.
[[nodiscard]] std::shared_ptr<const Volume> reconstruct(ParticleSet particles, int channel,
                                                        ReconstructionMode mode, std::string fileName);

} // namespace apr
