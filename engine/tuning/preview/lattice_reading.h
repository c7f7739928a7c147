#pragma once

#include "engine/base/run_control.h"
#include "engine/base/volume.h"
#include "engine/compute/steps/lattice.h"

#include <cmath>

namespace apr {

struct LatticeValues {
    std::vector<float> values;
    /// They come from tiles, whose coarse cells may differ from those of the whole stack.
    bool fromTiles = false;
    /// As SliceImage::unfinished.
    bool unfinished = false;
};

/// NaN only if both are.
template <class Number>
[[nodiscard]] Number largerNumber(Number a, Number b) {
    return b > a || std::isnan(a) ? b : a;
}

/// For each point, the largest of `reach` voxels from it on. Reads on all threads, and skips what it can.
[[nodiscard]] std::vector<float> readLattice(const Volume& volume, const Lattice& lattice, Shape reach,
                                             const RunControl& control);

/// Copies the values of the points `indices` to their places among those of a lattice of `shape`.
void placeValues(std::span<const float> part, const Box& indices, Shape shape, std::span<float> values);

/// About `count` points in `box`, with odd steps so that they do not keep in time with the cells.
[[nodiscard]] Lattice scatteredLattice(const Box& box, double count);

} // namespace apr
