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

/// Fewer than side³ at the far faces.
APR_HOST_DEVICE float voxelsInCell(Shape shape, int side, int z, int y, int x) {
    const auto along = [side](int cell, int length) {
        return static_cast<float>(smaller(side, length - cell * side));
    };
    return along(z, shape.z) * along(y, shape.y) * along(x, shape.x);
}

/// Where the cells of one level get their values.
template <class Voxel>
struct CellValues {
    int cellSide;
    Shape shape;
    GridView<Voxel> voxels;
    GridView<CellSum<Voxel>> sums;

    ValueRule rule;

    /// Calls `use` with a function from column to value for the cells of a row. The value is a Voxel under a
    /// plain rule, and otherwise a float.
    template <class Use>
    APR_HOST_DEVICE void withRow(int z, int y, const Use& use) const {
        const auto itself = [](int x) { return x; };
        if (cellSide == 2) {
            withSums(z, y, sumsOfEight(z, y), itself, use);
        } else if (cellSide > 2) {
            withSums(z, y, [row = sums.row(z, y)](int x) { return row[x]; }, itself, use);
        } else {
            withVoxels([row = voxels.row(z, y)](int x) { return row[x]; }, use);
        }
    }

    /// The same for cells of a row whose sums and columns are given by a number.
    template <class SumAt, class ColumnAt, class Use>
    APR_HOST_DEVICE void withSums(int z, int y, const SumAt& sumAt, const ColumnAt& columnAt,
                                  const Use& use) const {
        if (rule.isPlain()) {
            use([&](int i) { return sumAt(i).mean(); });
        } else {
            use([&](int i) {
                return sumAt(i).value(rule, voxelsInCell(shape, cellSide, z, y, columnAt(i)));
            });
        }
    }

    /// The same for particles of one voxel.
    template <class VoxelAt, class Use>
    APR_HOST_DEVICE void withVoxels(const VoxelAt& voxelAt, const Use& use) const {
        if (rule.quantize == 0) {
            use([&](int i) { return withCanonicalNan(voxelAt(i)); });
        } else {
            use([&](int i) { return quantized(withCanonicalNan(voxelAt(i))); });
        }
    }

    /// At an edge each voxel counts twice, which leaves the mean as it is.
    [[nodiscard]] APR_HOST_DEVICE auto sumsOfEight(int z, int y) const {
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
            return sum;
        };
    }

private:
    [[nodiscard]] APR_HOST_DEVICE float quantized(float voxel) const {
        const float rounded = ValueRule::roundToStep(voxel, rule.step(voxel, 1));
        return std::is_integral_v<Voxel> ? smaller<float>(rounded, std::numeric_limits<Voxel>::max())
                                         : rounded;
    }

    /// An infinite voxel keeps its value, though means leave it out.
    APR_HOST_DEVICE static Voxel withCanonicalNan(Voxel voxel) {
        if constexpr (std::is_floating_point_v<Voxel>) {
            return std::isnan(voxel) ? CellSum<Voxel>{}.mean() : voxel;
        }
        return voxel;
    }
};

} // namespace apr
