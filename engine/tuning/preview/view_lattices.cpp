#include "engine/tuning/preview/view_lattices.h"

#include <bit>

namespace apr {

Lattice latticeOf(Orientation orientation, const LatticeAxis& across, const LatticeAxis& rows,
                  const LatticeAxis& columns) {
    return orientation == Orientation::XY   ? Lattice{across, rows, columns}
           : orientation == Orientation::YZ ? Lattice{rows, columns, across}
                                            : Lattice{rows, across, columns};
}

CutLayout layOutCut(const Cut& cut, Shape stack) {
    const auto shown = [](Range range, int length, int pixels) {
        range = range.clippedTo({0, length});
        const auto voxelsPerPixel = static_cast<unsigned>(std::max(1, range.size() / std::max(1, pixels)));
        return LatticeAxis::covering(range, static_cast<int>(std::bit_floor(voxelsPerPixel)));
    };
    const bool xy = cut.orientation == Orientation::XY;
    const bool yz = cut.orientation == Orientation::YZ;
    const LatticeAxis columns = shown(cut.columns, yz ? stack.y : stack.x, cut.screenWidth);
    const LatticeAxis rows = shown(cut.rows, xy ? stack.y : stack.z, cut.screenHeight);
    const LatticeAxis across{std::clamp(cut.position, 0, (xy ? stack.z : yz ? stack.x : stack.y) - 1), 1, 1};
    return {latticeOf(cut.orientation, across, rows, columns),
            {columns.count, rows.count, columns.first, rows.first, columns.step, rows.step, {}, false}};
}

Lattice reducedLattice(Shape stack, std::int64_t maxVoxels, int maxSide) {
    Shape step;
    for (;;) {
        const Lattice lattice = Lattice::covering(Box::whole(stack), step);
        const Shape shape = lattice.shape();
        const int longest = std::max({shape.z, shape.y, shape.x});
        if (longest == 1 || (longest <= maxSide && shape.count() <= maxVoxels)) {
            return lattice;
        }
        (longest == shape.x ? step.x : longest == shape.y ? step.y : step.z) *= 2;
    }
}

Shape affordableReach(const Lattice& lattice) {
    constexpr std::int64_t readVoxels = std::int64_t{1} << 31;
    Shape reach{lattice.z.step, lattice.y.step, lattice.x.step};
    while (lattice.shape().count() * reach.count() > readVoxels && (reach.z > 1 || reach.y > 1)) {
        (reach.z > 1 ? reach.z : reach.y) /= 2;
    }
    return reach;
}

} // namespace apr
