#pragma once

#include "engine/core/volume.h"

namespace apr {

/// The voxels of `box`, packed and converted. Works on the calling thread.
[[nodiscard]] std::vector<float> readAsFloats(const Volume& volume, const Box& box);

} // namespace apr
