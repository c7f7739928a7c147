#pragma once

#include "engine/base/team.h"
#include "engine/compute/steps/grid_view.h"
#include "engine/formats/apr/cell_grid.h"

#include <cmath>


namespace apr {

/// Of the finite voxels in a cell. Doubles hold the sums of integers exactly. The means share no
/// arithmetic with the conversion, so that a fault there cannot hide itself.
struct VoxelSum {
    double total = 0.0;
    double count = 0.0;
    /// The sum of the magnitudes, which bounds the rounding of floats; 0 for integers.
    double magnitude = 0.0;

    VoxelSum& operator+=(const VoxelSum& other) {
        total += other.total;
        count += other.count;
        magnitude += other.magnitude;
        return *this;
    }
    /// NaN without a finite voxel.
    [[nodiscard]] double mean() const { return total / count; }
};

using SumGrid = CellGrid<VoxelSum>;

/// Adds each cell of `children` to its parent, which `parents` must hold.
inline void addToParents(const SumGrid& children, const SumGrid& parents) {
    const Box& box = children.box;
    for (int z = box.z.begin; z < box.z.end; ++z) {
        for (int y = box.y.begin; y < box.y.end; ++y) {
            const VoxelSum* child = children.row(z, y);
            VoxelSum* parent = parents.row(z / 2, y / 2);
            for (int x = 0; x < box.x.end / 2; ++x) {
                VoxelSum pair = child[2 * x];
                parent[x] += pair += child[2 * x + 1];
            }
            if (box.x.end % 2 != 0) {
                parent[box.x.end / 2] += child[box.x.end - 1];
            }
        }
    }
}

inline SumGrid zeroSums(std::vector<VoxelSum>& storage, const Box& box) {
    storage.assign(box.shape().count(), {});
    return SumGrid::packed(box, storage.data());
}

/// Adds a row of integers to the totals of their columns.
template <class Voxel>
APR_ALSO_FOR_AVX2 void addToColumns(const Voxel* row, int width, int* __restrict totals) {
    for (int x = 0; x < width; ++x) {
        totals[x] += row[x];
    }
}

inline VoxelSum sumOf(float voxel) {
    const double value = std::isfinite(voxel) ? voxel : 0;
    return {value, std::isfinite(voxel) ? 1.0 : 0.0, std::abs(value)};
}

/// The sums over cells of side 2 for whole rows of voxels that start at a cell's corner.
template <class Voxel>
SumGrid sumVoxels(const GridView<Voxel>& voxels, const Box& box, std::vector<VoxelSum>& storage) {
    const SumGrid sums = SumGrid::in(storage, coarsened(box, 1));
    const int width = box.x.end;
    std::vector<int> totals(roundUp(width, 2));
    for (const Range planes : cutAtMultiples(box.z, 2)) {
        for (const Range rows : cutAtMultiples(box.y, 2)) {
            const int rowCount = planes.size() * rows.size();
            const auto row = [&](int i) {
                return voxels.row(planes.begin + i / rows.size(), rows.begin + i % rows.size());
            };
            VoxelSum* cells = sums.row(planes.begin / 2, rows.begin / 2);
            if constexpr (std::is_integral_v<Voxel>) {
                std::ranges::fill(totals, 0);
                for (int i = 0; i < rowCount; ++i) {
                    addToColumns(row(i), width, totals.data());
                }
                for (int x = 0; x < sums.box.x.end; ++x) {
                    cells[x] = {static_cast<double>(totals[2 * x] + totals[2 * x + 1]), 2.0 * rowCount, 0};
                }
                cells[sums.box.x.end - 1].count -= width % 2 * rowCount;
            } else {
                std::fill_n(cells, sums.box.x.end, VoxelSum{});
                for (int i = 0; i < rowCount; ++i) {
                    const float* values = row(i);
                    for (int x = 0; x < width / 2; ++x) {
                        cells[x] += sumOf(values[2 * x]) += sumOf(values[2 * x + 1]);
                    }
                    cells[sums.box.x.end - 1] += width % 2 != 0 ? sumOf(values[width - 1]) : VoxelSum{};
                }
            }
        }
    }
    return sums;
}

} // namespace apr
