#pragma once

#include "engine/compute/method/cell_sum.h"
#include "engine/compute/steps/grid_view.h"

namespace apr {

/// Sums are stored from cells of this side upwards; the means of smaller ones come from the voxels.
inline constexpr int summedCellSide = 4;

/// Adds up each cell of summedCellSide: every column over its planes and rows, then the columns.
template <class Voxel>
struct SumVoxels {
    Box items;
    GridView<CellSum<Voxel>> out;
    GridView<Voxel> voxels;
    Shape shape;
};

/// Sets out(z, y, x) = row(z, y)(x), as the level steps do.
template <class Voxel>
struct HalveSums {
    Box items;
    GridView<CellSum<Voxel>> out;
    GridView<CellSum<Voxel>> children;
    Shape childGrid;

    [[nodiscard]] APR_HOST_DEVICE auto row(int z, int y) const {
        return [grid = childGrid, sums = children, z, y](int x) {
            CellSum<Voxel> sum;
            for (int childZ = 2 * z; childZ < smaller(2 * z + 2, grid.z); ++childZ) {
                for (int childY = 2 * y; childY < smaller(2 * y + 2, grid.y); ++childY) {
                    const CellSum<Voxel>* parts = sums.row(childZ, childY);
                    for (int childX = 2 * x; childX < smaller(2 * x + 2, grid.x); ++childX) {
                        sum.add(parts[childX]);
                    }
                }
            }
            return sum;
        };
    }
};

/// Where the cells of one level get their values.
template <class Voxel>
struct CellValues {
    int cellSide;
    Shape shape;
    GridView<Voxel> voxels;
    GridView<CellSum<Voxel>> sums;

    /// Calls `use` with a function from column to value for the cells of a row.
    template <class Use>
    APR_HOST_DEVICE void withRow(int z, int y, const Use& use) const {
        if (cellSide == 1) {
            use([row = voxels.row(z, y)](int x) { return meanOf(row[x]); });
        } else if (cellSide == 2) {
            use(meansOfEight(z, y));
        } else {
            use([row = sums.row(z, y)](int x) { return row[x].mean(); });
        }
    }

private:
    APR_HOST_DEVICE static Voxel meanOf(Voxel voxel) {
        return isFiniteVoxel(voxel) ? voxel : CellSum<Voxel>{}.mean();
    }

    /// At an edge each voxel counts twice, which leaves the mean as it is.
    [[nodiscard]] APR_HOST_DEVICE auto meansOfEight(int z, int y) const {
        const std::int64_t nextRow = 2 * y + 1 < shape.y ? voxels.rowStride : 0;
        const Voxel* near = voxels.row(2 * z, 2 * y);
        const Voxel* far = voxels.row(smaller(2 * z + 1, shape.z - 1), 2 * y);
        return [near, far, nextRow, width = shape.x](int x) {
            CellSum<Voxel> sum;
            const auto addColumn = [&](int i) {
                sum.add(near[i]);
                sum.add(near[i + nextRow]);
                sum.add(far[i]);
                sum.add(far[i + nextRow]);
            };
            addColumn(2 * x);
            addColumn(smaller(2 * x + 1, width - 1));
            return sum.mean();
        };
    }
};

} // namespace apr
