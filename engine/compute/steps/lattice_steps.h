#pragma once

#include "engine/compute/method/cell_bits.h"
#include "engine/compute/steps/lattice.h"
#include "engine/compute/steps/particle_steps.h"

// Steps that pick values for a preview, so that only what is shown leaves the backend. Each sets
// out(z, y, x) = row(z, y)(x), as the level steps do.

namespace apr {

struct LatticeStep {
    Box items;
    GridView<float> out;
    Lattice lattice;

    /// `values` has room for the lattice, packed.
    LatticeStep(const Lattice& points, float* values) : lattice(points) {
        // A cut across x would otherwise have rows of one item.
        const Shape shape = points.x.count == 1 ? Shape{1, points.z.count, points.y.count} : points.shape();
        items = Box::whole(shape);
        out = {values, 0, shape.z, 0, shape.x, std::int64_t{shape.y} * shape.x};
    }

    [[nodiscard]] APR_HOST_DEVICE Shape voxelOf(int z, int y, int x) const {
        return lattice.x.count == 1 ? Shape{lattice.z.at(y), lattice.y.at(x), lattice.x.first}
                                    : Shape{lattice.z.at(z), lattice.y.at(y), lattice.x.at(x)};
    }
};

/// The items of a grid whose cells are voxels (`shift` 0) or 2×2×2 of them (`shift` 1).
template <class Item>
struct PickGrid : LatticeStep {
    GridView<Item> grid;
    int shift;

    [[nodiscard]] APR_HOST_DEVICE auto row(int z, int y) const {
        return [this, z, y](int x) {
            const Shape voxel = voxelOf(z, y, x);
            return static_cast<float>(grid.row(voxel.z >> shift, voxel.y >> shift)[voxel.x >> shift]);
        };
    }
};

/// The side of the particle that covers each voxel, as a power of two, or its value.
template <class Voxel>
struct PickParticles : LatticeStep {
    bool givesValues;
    /// A value is the largest among this many voxels along each axis: powers of two that divide the position.
    Shape reach;
    ParticleLookup<Voxel> particles;

    [[nodiscard]] APR_HOST_DEVICE auto row(int z, int y) const {
        return [this, z, y](int x) {
            const Shape voxel = voxelOf(z, y, x);
            return givesValues ? peakFrom(voxel) : static_cast<float>(particles.shiftAt(voxel));
        };
    }

private:
    [[nodiscard]] APR_HOST_DEVICE float peakFrom(Shape first) const {
        const CellValues<Voxel>& voxels = particles.voxels;
        float peak = NAN;
        // Rows and planes repeat until the smallest particle in them ends.
        for (int z = first.z, planeShift = 0; z < smaller(first.z + reach.z, voxels.shape.z);
             z += 1 << planeShift) {
            planeShift = particles.largestShift;
            for (int y = first.y, rowShift = 0; y < smaller(first.y + reach.y, voxels.shape.y);
                 y += 1 << rowShift) {
                rowShift = particles.largestShift;
                for (int x = first.x; x < smaller(first.x + reach.x, voxels.shape.x);) {
                    const int own = particles.shiftAt({z, y, x});
                    const float value = particles.valueAt({z, y, x}, own);
                    peak = value > peak || std::isnan(peak) ? value : peak;
                    rowShift = smaller(rowShift, own);
                    x += 1 << own;
                }
                planeShift = smaller(planeShift, rowShift);
            }
        }
        return peak;
    }
};

} // namespace apr
