#pragma once

#include "engine/base/run_control.h"
#include "engine/compute/pipeline/backend.h"
#include "engine/compute/steps/field_steps.h"

#include <memory>

namespace apr {

[[nodiscard]] std::unique_ptr<Backend> makeCpuBackend();

namespace cpu {

/// The smoothed voxels of `box`, packed, as step 1 gives them on any backend. `voxels` is in host memory, and
/// holds the reach of the segments that cover the box and 256 readable bytes after it.
template <class Voxel>
void smoothVoxels(const GridView<Voxel>& voxels, Shape shape, float smoothing, const Box& box, float* out,
                  const RunControl& control);

} // namespace cpu
} // namespace apr
