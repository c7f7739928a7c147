#pragma once

#include "engine/aprfile/cell_grid.h"

#include <cmath>

namespace apr {

/// Of the finite voxels in a cell. Doubles hold the sums of integers exactly. Verification shares no
/// arithmetic with the conversion, so that a fault there cannot hide itself.
struct VoxelSum {
    double total = 0.0;
    double count = 0.0;

    VoxelSum& operator+=(const VoxelSum& other) {
        total += other.total;
        count += other.count;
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
            for (int x = 0; x < box.x.end; ++x) {
                parent[x / 2] += child[x];
            }
        }
    }
}

inline SumGrid zeroSums(std::vector<VoxelSum>& storage, const Box& box) {
    storage.assign(box.shape().count(), {});
    return SumGrid::packed(box, storage.data());
}

/// The sums over cells of side `2^Shift` for whole rows of voxels that start at a cell's corner.
template <int Shift, class Voxel>
SumGrid sumVoxels(const CellGrid<Voxel>& voxels, std::vector<VoxelSum>& storage) {
    constexpr int side = 1 << Shift;
    constexpr bool integral = std::is_integral_v<Voxel>;
    using Total = std::conditional_t<integral, int, double>;
    const SumGrid sums = SumGrid::in(storage, coarsened(voxels.box, Shift));
    const int width = voxels.box.x.end;
    std::vector<Total> totals(roundUp(width, side));
    std::vector<int> counts(totals.size());
    for (const Range planes : cutAtMultiples(voxels.box.z, side)) {
        for (const Range rows : cutAtMultiples(voxels.box.y, side)) {
            std::ranges::fill(totals, 0);
            std::fill_n(counts.begin(), width, planes.size() * rows.size());
            for (int i = 0; i < planes.size() * rows.size(); ++i) {
                const Voxel* row = voxels.row(planes.begin + i / rows.size(), rows.begin + i % rows.size());
                Total* __restrict total = totals.data();
                int* __restrict count = counts.data();
                for (int x = 0; x < width; ++x) {
                    const bool finite = integral || std::isfinite(row[x]);
                    total[x] += finite ? row[x] : 0;
                    count[x] -= finite ? 0 : 1;
                }
            }
            VoxelSum* cell = sums.row(planes.begin / side, rows.begin / side);
            for (int x = 0; x < width; x += side) {
                Total total = 0;
                int count = 0;
                for (int i = 0; i < side; ++i) {
                    total += totals[x + i];
                    count += counts[x + i];
                }
                *cell++ = {static_cast<double>(total), static_cast<double>(count)};
            }
        }
    }
    return sums;
}

} // namespace apr
