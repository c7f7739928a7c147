#pragma once

#include "engine/aprfile/cell_grid.h"

#include <cmath>
#include <utility>

/// Compiles a voxel loop for AVX2 as well. The choice is made too early at start-up for ThreadSanitizer.
#if defined(__x86_64__) && defined(__linux__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define APR_ALSO_FOR_AVX2 [[gnu::target_clones("avx2", "default")]]
#else
#define APR_ALSO_FOR_AVX2
#endif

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

/// Adds a row of voxels to the totals of their columns, and takes those that are not finite off the counts.
template <class Voxel, class Total>
APR_ALSO_FOR_AVX2 void addToColumns(const Voxel* row, int width, Total* __restrict totals,
                                    int* __restrict counts) {
    for (int x = 0; x < width; ++x) {
        const bool finite = std::is_integral_v<Voxel> || std::isfinite(row[x]);
        totals[x] += finite ? row[x] : 0;
        counts[x] -= finite ? 0 : 1;
    }
}

template <int Side, class Total>
APR_ALSO_FOR_AVX2 void sumColumns(const Total* totals, const int* counts, int cellCount,
                                  VoxelSum* __restrict cells) {
    for (int cell = 0; cell < cellCount; ++cell) {
        Total total = 0;
        int count = 0;
        for (int i = 0; i < Side; ++i) {
            total += totals[Side * cell + i];
            count += counts[Side * cell + i];
        }
        cells[cell] = {static_cast<double>(total), static_cast<double>(count)};
    }
}

/// The sums over cells of side `2^Shift` for whole rows of voxels that start at a cell's corner.
template <int Shift, class Voxel>
SumGrid sumVoxels(const CellGrid<Voxel>& voxels, std::vector<VoxelSum>& storage) {
    constexpr int side = 1 << Shift;
    const SumGrid sums = SumGrid::in(storage, coarsened(voxels.box, Shift));
    const int width = voxels.box.x.end;
    std::vector<std::conditional_t<std::is_integral_v<Voxel>, int, double>> totals(roundUp(width, side));
    std::vector<int> counts(totals.size());
    int countedRows = 0;
    for (const Range planes : cutAtMultiples(voxels.box.z, side)) {
        for (const Range rows : cutAtMultiples(voxels.box.y, side)) {
            const int rowCount = planes.size() * rows.size();
            if (std::exchange(countedRows, rowCount) != rowCount || !std::is_integral_v<Voxel>) {
                std::fill_n(counts.begin(), width, rowCount);
            }
            std::ranges::fill(totals, 0);
            for (int i = 0; i < rowCount; ++i) {
                addToColumns(voxels.row(planes.begin + i / rows.size(), rows.begin + i % rows.size()), width,
                             totals.data(), counts.data());
            }
            sumColumns<side>(totals.data(), counts.data(), sums.box.x.end,
                             sums.row(planes.begin / side, rows.begin / side));
        }
    }
    return sums;
}

} // namespace apr
