#pragma once

#include "engine/compute/method/halving.h"
#include "engine/compute/method/local_scale.h"
#include "engine/compute/steps/grid_view.h"

#include <cstddef>

namespace apr {

/// The smoothing of some whole segments along each axis.
struct SmoothingRegion {
    SplineAxis z;
    SplineAxis y;
    SplineAxis x;
    Range planes;
    Range rows;
    /// A card smooths the full width regardless.
    Range columns{0, roundUp(maxAxisLength, segmentLength)};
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

    /// A filter with mirrored ends, on the cells of side 2 of a volume of `voxels`.
    [[nodiscard]] static FilterCells mirrored(CellFilter filter, int radius, Shape voxels,
                                              const GridView<float>& source, const Box& items,
                                              const GridView<float>& out) {
        const auto axis = [radius](int length) {
            const int cells = divideUp(length, 2);
            return FilterAxis{cells, cells > 1, Range{0, cells}.grown(cells > 1 ? radius : 0)};
        };
        return {filter, radius, 1, axis(voxels.z), axis(voxels.y), axis(voxels.x), source, items, out};
    }
};

} // namespace apr
