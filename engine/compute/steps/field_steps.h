#pragma once

#include "engine/compute/method/halving.h"
#include "engine/compute/method/local_scale.h"
#include "engine/compute/steps/grid_view.h"

#include <cstddef>

namespace apr {

/// The smoothing of some whole segments along z and y, over the full width.
struct SmoothingRegion {
    SplineAxis z;
    SplineAxis y;
    SplineAxis x;
    Range planes;
    Range rows;
};

/// Voxels to gradient and mean coefficient per cell. The output rows are padded to whole segments.
template <class Voxel>
struct SmoothAndHalve {
    SmoothingRegion region;
    SlopeWeights weights;
    GridView<Voxel> voxels;
    GridView<float> gradient;
    GridView<float> mean;
    /// Backend::smoothingScratchBytes() of a region at least as large.
    std::byte* scratch;
    std::size_t scratchBytes;
};

struct FilterCells {
    CellFilter filter;
    int radius;
    float gain;
    FilterAxis z;
    FilterAxis y;
    FilterAxis x;
    GridView<float> source;
    Box items;
    GridView<float> out;
};

} // namespace apr
