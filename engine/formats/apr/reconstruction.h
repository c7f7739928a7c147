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
///
/// With a `downsampling` of 2, 4, …, a voxel is a cell of that side, and holds the mean of the cell or the
/// finest level in it. Means come from the tree, which must have values; without one, all the particles in
/// the box are read.
[[nodiscard]] std::shared_ptr<const Volume> reconstruct(ParticleSet particles, int channel,
                                                        ReconstructionMode mode, std::string fileName,
                                                        int downsampling = 1);

/// Throws SettingsError unless `downsampling` is a power of two.
[[nodiscard]] int halvingsOf(int downsampling);

/// A part of a cell counts as a voxel. Throws as halvingsOf() does.
[[nodiscard]] Shape downsampledShape(Shape shape, int downsampling);

/// The downsamplings 1, 2, 4, … up to the first that leaves no axis longer than `longestAxis`.
[[nodiscard]] std::vector<int> pyramidOf(Shape shape, int longestAxis = 256);

} // namespace apr
