#pragma once

#include "engine/compute/steps/lattice.h"
#include "engine/tuning/preview/slice.h"

namespace apr {

/// The voxels that a cut shows, and their image without its pixels.
struct CutLayout {
    Lattice lattice;
    SliceImage image;
};

[[nodiscard]] Lattice latticeOf(Orientation orientation, const LatticeAxis& across, const LatticeAxis& rows,
                                const LatticeAxis& columns);

/// The image is empty if the cut misses the stack.
[[nodiscard]] CutLayout layOutCut(const Cut& cut, Shape stack);

/// The whole stack in steps that are powers of two, as fine as the limits allow.
[[nodiscard]] Lattice reducedLattice(Shape stack, std::int64_t maxVoxels, int maxSide);

/// The steps of the lattice, cut short along z and then y until reading that much at each point is quick.
[[nodiscard]] Shape affordableReach(const Lattice& lattice);

} // namespace apr
