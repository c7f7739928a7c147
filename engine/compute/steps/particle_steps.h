#pragma once

#include "engine/compute/steps/guard_steps.h"
#include "engine/compute/steps/value_steps.h"

// For previews, which look up particles that were never listed.
namespace apr {

/// The particles of a crop whose splits and sums are all in memory. A shift is the logarithm of a cell's
/// side.
template <class Voxel>
struct ParticleLookup {
    /// Cells of side 2^largestShift count as particles.
    int largestShift = 0;
    /// Both are indexed by the shift of their cells.
    GridView<CellWord> split[Levels::maxFinest] = {};
    GridView<CellSum<Voxel>> sums[Levels::maxFinest] = {};
    CellValues<Voxel> voxels = {};

    /// Of the particle that covers a voxel, if its shift is known to be `least` or more.
    [[nodiscard]] APR_HOST_DEVICE int shiftAt(Shape voxel, int least = 0) const {
        int shift = least;
        while (shift < largestShift && !isSplit(voxel, shift + 1)) {
            ++shift;
        }
        return shift;
    }

    [[nodiscard]] APR_HOST_DEVICE bool isSplit(Shape voxel, int shift) const {
        const int column = voxel.x >> shift;
        const CellWord* words = split[shift].row(voxel.z >> shift, voxel.y >> shift);
        return (words[column / cellsPerWord] >> (column % cellsPerWord) & 1U) != 0;
    }

    [[nodiscard]] APR_HOST_DEVICE float valueAt(Shape voxel, int shift) const {
        float value = 0;
        CellValues<Voxel>{1 << shift, voxels.shape, voxels.voxels, sums[shift], voxels.rule}.withRow(
            voxel.z >> shift, voxel.y >> shift,
            [&](const auto& ofColumn) { value = ofColumn(voxel.x >> shift); });
        return value;
    }
};

/// The value in a block that lies furthest beyond its limits.
struct BlockLoss {
    /// LossRule::excess().
    float excess = 0;
    /// The first voxel of the cell of side 2 that sets those limits, counted from the block's corner.
    std::uint8_t z = 0;
    std::uint8_t y = 0;
    std::uint8_t x = 0;
};

/// Sets out(z, y, x) = row(z, y)(x), as the level steps do. Its items are the blocks of LossRule.
template <class Voxel>
struct FindLosses {
    Box items;
    GridView<BlockLoss> out;
    CellLimits limits;
    LossRule rule;
    ParticleLookup<Voxel> particles;

    [[nodiscard]] APR_HOST_DEVICE auto row(int z, int y) const {
        return [this, z, y](int x) {
            constexpr int side = LossRule::blockSide;
            BlockLoss worst;
            forCells({z * side, y * side, x * side}, side, 4, [&](Shape corner) { judge(corner, worst); });
            return worst;
        };
    }

private:
    /// Visits the first voxel of each cell of `side` that exists in a cube.
    template <class Visit>
    APR_HOST_DEVICE void forCells(Shape corner, int cubeSide, int side, const Visit& visit) const {
        const Shape shape = particles.voxels.shape;
        for (int z = corner.z; z < smaller(corner.z + cubeSide, shape.z); z += side) {
            for (int y = corner.y; y < smaller(corner.y + cubeSide, shape.y); y += side) {
                for (int x = corner.x; x < smaller(corner.x + cubeSide, shape.x); x += side) {
                    visit(Shape{z, y, x});
                }
            }
        }
    }

    /// For a cell of side 4.
    APR_HOST_DEVICE void judge(Shape corner, BlockLoss& worst) const {
        const auto note = [&](Shape voxel, float excess) {
            if (fabsf(excess) > fabsf(worst.excess)) {
                const auto inBlock = [](int at) {
                    return static_cast<std::uint8_t>(at % LossRule::blockSide / 2 * 2);
                };
                worst = {excess, inBlock(voxel.z), inBlock(voxel.y), inBlock(voxel.x)};
            }
        };
        const auto meanAt = [&](Shape at) { return limits.fine.mean.row(at.z / 2, at.y / 2)[at.x / 2]; };
        const Shape shape = particles.voxels.shape;
        if (const int shift = particles.shiftAt(corner, 1); shift > 1) {
            const float value = particles.valueAt(corner, shift);
            const float voxels =
                voxelsInCell(shape, 1 << shift, corner.z >> shift, corner.y >> shift, corner.x >> shift);
            forCells(corner, 4, 2, [&](Shape at) {
                note(at, rule.excess(value, voxels, limits.inheritedOf(at.z / 2, at.y / 2)(at.x / 2),
                                     meanAt(at)));
            });
            return;
        }
        forCells(corner, 4, 2, [&](Shape at) {
            const Limits own = limits.ownOf(at.z / 2, at.y / 2)(at.x / 2);
            if (!particles.isSplit(at, 1)) {
                note(at, rule.excess(particles.valueAt(at, 1),
                                     voxelsInCell(shape, 2, at.z / 2, at.y / 2, at.x / 2), own, meanAt(at)));
            } else if (particles.voxels.rule.quantize > 1 && std::isfinite(own.low)) {
                // Only coarse quantizing can make a voxel's own value stray.
                forCells(at, 2, 1, [&](Shape voxel) {
                    const float source = particles.voxels.voxels.row(voxel.z, voxel.y)[voxel.x];
                    note(voxel,
                         rule.excess(particles.valueAt(voxel, 0), 1,
                                     limits.rule.around(source, source, GuardRule::voxelShare), source));
                });
            }
        });
    }
};

} // namespace apr
