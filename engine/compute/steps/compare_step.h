#pragma once

#include "engine/compute/method/differences.h"
#include "engine/compute/steps/check_steps.h"
#include "engine/compute/steps/guard_steps.h"
#include "engine/compute/steps/particle_steps.h"

namespace apr {

/// A BlockLoss as a number that is higher for a worse one, and 0 for none.
struct LossKey {
    std::uint64_t bits = 0;

    /// For the cell of side 2 at `z`, `y` and `x`. Of equal losses in a block, the first is the worst.
    [[nodiscard]] APR_HOST_DEVICE static LossKey of(float excess, int z, int y, int x) {
        const unsigned cell = z % 4 * 16 + y % 4 * 4 + x % 4;
        return {std::uint64_t{std::bit_cast<std::uint32_t>(fabsf(excess))} << 32 | (63 - cell) << 1 |
                (excess < 0 ? 1 : 0)};
    }

    [[nodiscard]] BlockLoss loss() const {
        const auto size = std::bit_cast<float>(static_cast<std::uint32_t>(bits >> 32));
        const auto along = [this](int bit) { return static_cast<std::uint8_t>(2 * (~bits >> bit & 3)); };
        return {bits % 2 != 0 ? -size : size, along(5), along(3), along(1)};
    }
};
static_assert(LossRule::blockSide == 8);

/// What one task of CompareCells has found.
struct RowErrors {
    Differences differences;
    int losses = 0;
};

/// A TeamStep that compares a file with its source, voxel by voxel. It measures the error, checks the
/// particles that are voxels and the cells of side 2, and finds the lost places by the rule that FindLosses
/// applies to a preview. Its items are the cells of side 4, whose sums it sets.
template <class Voxel>
struct CompareCells : RowTasks {
    static constexpr bool isFloat = std::is_floating_point_v<Voxel>;
    /// The squares of floats may overflow.
    using Real = std::conditional_t<isFloat, double, float>;

    /// The members of VoxelSum, and the squared errors, in arrays so that loops vectorise.
    template <int Size>
    struct Sums {
        /// A float holds the total of 64 integers exactly.
        Real total[Size];
        Real squares[Size];
        Real count[isFloat ? Size : 1];
        Real magnitude[isFloat ? Size : 1];
    };

    /// For a stretch of a row.
    template <int TeamSize>
    struct alignas(64) Scratch {
        static constexpr int cells = TeamSize == 1 ? 512 : 128;
        static constexpr int voxels = 2 * cells;

        /// One row of the reconstruction, and the particles in it that are voxels.
        float stored[voxels];
        float listed[voxels];
        Voxel originals[voxels];
        int doubts[voxels];
        /// Over the rows of voxels in a cell of side 2, and over the rows of those in a cell of side 4.
        Sums<voxels> ofColumns;
        Sums<cells> ofCells;
        Real squaresInNoise[cells];
    };

    GridView<VoxelSum> sums;
    RowErrors* errors;
    /// One for each block.
    GridView<LossKey> losses;
    Fault* fault;

    GridView<Voxel> voxels;
    CellLimits limits;
    /// The cells of side 2, and the finest level.
    PlacedCells placed;
    ListedRows particles;

    MeanRule meanRule;
    LossRule lossRule;
    /// Errors are in units of the noise, or of this where that is less.
    float leastNoise;
    /// Whether quantizing may move a voxel's own value beyond its limits.
    bool hasCoarseSteps;
    /// Smaller errors are not worth locating.
    double largestSoFar;

    /// In cells of side 2.
    [[nodiscard]] int taskSize() const { return 8 * items.x.end; }

    template <class Team>
    APR_HOST_DEVICE void run(const Team& team, int task, Scratch<Team::size>& scratch) const;
};

/// One task of CompareCells. Each loop vectorises, and only marks what needs a closer look.
template <class Voxel, class Team>
class RowComparison {
    using Step = CompareCells<Voxel>;
    using Scratch = typename Step::template Scratch<Team::size>;
    using Real = typename Step::Real;
    static constexpr bool isFloat = Step::isFloat;

public:
    APR_HOST_DEVICE RowComparison(const Step& step, const Team& team, Scratch& scratch)
        : m_step(step), m_team(team), m_scratch(scratch), m_shape(step.meanRule.shape) {}

    /// For a row of cells of side 4.
    APR_HOST_DEVICE RowErrors compare(int z, int y) {
        // For each row of cells of side 2, the voxel particles so far in each of its rows of voxels.
        int passed[4] = {};
        for (m_firstCell = 0; 2 * m_firstCell < m_shape.x; m_firstCell += Scratch::cells) {
            m_voxels = smaller(Scratch::voxels, m_shape.x - 2 * m_firstCell);
            m_cells = divideUp(m_voxels, 2);
            clear(m_scratch.ofCells, roundUp(m_cells, 2));
            forEach(roundUp(m_cells, 2), [&](std::ptrdiff_t x) { m_scratch.squaresInNoise[x] = 0; });
            APR_UNROLL_BY(1)
            for (int i = 0; i < 4; ++i) {
                m_z = 2 * z + i / 2;
                m_y = 2 * y + i % 2;
                if (2 * m_z < m_shape.z && 2 * m_y < m_shape.y) {
                    passed[i] += compareCells(passed[i]);
                }
            }
            m_team.sync();
            handOverSums(z, y);
            m_team.sync();
        }
        return m_team.reduce(m_errors, [](RowErrors all, const RowErrors& more) {
            all.differences += more.differences;
            all.losses += more.losses;
            return all;
        });
    }

private:
    template <class Visit>
    APR_HOST_DEVICE void forEach(int count, const Visit& visit) const {
        forEachIndex(m_team, count, visit);
    }

    template <class Sums>
    APR_HOST_DEVICE void clear(Sums& sums, int count) const {
        forEach(count, [&](std::ptrdiff_t x) {
            sums.total[x] = sums.squares[x] = 0;
            if constexpr (isFloat) {
                sums.count[x] = sums.magnitude[x] = 0;
            }
        });
    }

    /// Of two neighbours. Integers are always finite, so their `voxels` are not counted.
    template <class Sums>
    [[nodiscard]] APR_HOST_DEVICE static VoxelSum pairIn(const Sums& sums, std::ptrdiff_t x, float voxels) {
        const auto both = [x](const Real* items) { return items[2 * x] + items[2 * x + 1]; };
        if constexpr (isFloat) {
            return {both(sums.total), both(sums.count), both(sums.magnitude)};
        } else {
            return {both(sums.total), voxels, 0};
        }
    }

    template <class Doubt, class Examine>
    APR_HOST_DEVICE void examineIf(int count, const Doubt& isInDoubt, const Examine& examine) const {
        int* doubts = m_scratch.doubts;
        int any = 0;
        forEach(count, [&](std::ptrdiff_t i) { any |= doubts[i] = isInDoubt(i); });
        for (int i = m_team.lane; any != 0 && i < count; i += m_team.size) {
            if (doubts[i] != 0) {
                examine(i);
            }
        }
    }

    APR_HOST_DEVICE void requireMean(float value, const VoxelSum& sum, const CellIndex& cell) const {
        if (!m_step.meanRule.accepts(value, sum, cell)) {
            m_step.fault->report(m_team, Fault::WrongValue, cell, value, sum.mean());
        }
    }

    /// For a cell of side 2.
    APR_HOST_DEVICE void noteLoss(int x, float excess) {
        if (fabsf(excess) > 0) {
            m_team.raise(m_step.losses.row(m_z / 4, m_y / 4)[x / 4].bits,
                         LossKey::of(excess, m_z, m_y, x).bits);
            ++m_errors.losses;
        }
    }

    /// Returns the number of voxel particles that each row of voxels must have in this stretch.
    APR_HOST_DEVICE int compareCells(int passed) {
        m_shifts = m_step.placed.shifts.row(m_z, m_y) + m_firstCell;
        m_values = m_step.placed.values.row(m_z, m_y) + m_firstCell;
        int split = 0;
        forEach(m_cells, [&, shifts = m_shifts](std::ptrdiff_t x) { split += shifts[x] == 0 ? 1 : 0; });
        const int count = 2 * sumOfLanes(m_team, split) - (m_shifts[m_cells - 1] == 0 ? m_voxels % 2 : 0);
        m_team.sync();
        forEach(m_cells, [stored = m_scratch.stored, values = m_values](std::ptrdiff_t x) {
            stored[2 * x] = stored[2 * x + 1] = values[x];
        });
        clear(m_scratch.ofColumns, 2 * m_cells);
        for (int z = 2 * m_z; z < smaller(2 * m_z + 2, m_shape.z); ++z) {
            for (int y = 2 * m_y; y < smaller(2 * m_y + 2, m_shape.y); ++y) {
                const Voxel* source = m_step.voxels.row(z, y) + 2 * m_firstCell;
                // For the next task; so many short streams defeat the processor's own prefetching.
                m_team.prefetch(source + 4 * m_step.voxels.rowStride, m_voxels);
                m_team.sync();
                if (const Range listed = listedVoxels(z, y, passed, count);
                    !listed.empty() && placeVoxels(z, y, listed, source)) {
                    checkVoxels(z, y, listed);
                }
                m_team.sync();
                measure(z, y, source);
            }
        }
        const CellLimits& limits = m_step.limits;
        for (const GridView<float>* grid :
             {&limits.fine.low, &limits.fine.high, &limits.fine.mean, &limits.coarseMean}) {
            m_team.prefetch(grid->row(m_z, m_y + 2) + m_firstCell, m_cells);
        }
        m_team.sync();
        checkMeans();
        findLosses();
        return count;
    }

    /// Empty after a fault.
    [[nodiscard]] APR_HOST_DEVICE Range listedVoxels(int z, int y, int passed, int count) const {
        const Range row = m_step.particles.row(z, y);
        const bool isLast = 2 * m_firstCell + m_voxels == m_shape.x;
        const int left = row.size() - passed - count;
        if (m_firstCell == 0 && !m_step.particles.isInOrder(m_team, row)) {
            m_step.fault->report(m_team, Fault::OutOfOrder, {0, z, y, 0});
        } else if (left < 0 || (isLast && left > 0)) {
            m_step.fault->report(m_team, left < 0 ? Fault::Gap : Fault::Overlap, {0, z, y, 0});
        } else {
            // About where the next task's cells of this plane are listed.
            const std::ptrdiff_t ahead = std::ptrdiff_t{row.begin} + passed + std::ptrdiff_t{4} * row.size();
            m_team.prefetch(m_step.particles.columns + ahead, count);
            m_step.particles.withValues([&](const auto* values) { m_team.prefetch(values + ahead, count); });
            return {row.begin + passed, row.begin + passed + count};
        }
        return {};
    }

    template <class Item>
    APR_HOST_DEVICE static void copyPair(const Item* from, Item* to) {
        struct Pair {
            Item items[2];
        };
        *reinterpret_cast<Pair*>(to) = *reinterpret_cast<const Pair*>(from);
    }

    /// False after a fault.
    APR_HOST_DEVICE bool placeVoxels(int z, int y, Range listed, const Voxel* source) const {
        const std::uint16_t* columns = m_step.particles.columns + listed.begin;
        Scratch& scratch = m_scratch;
        const unsigned first = 2 * m_firstCell;
        const unsigned width = m_voxels;
        // They come in pairs, but for the last of an odd row.
        const int pairs = listed.size() / 2;
        unsigned misplaced =
            listed.size() % 2 != 0 && columns[listed.size() - 1] - first != width - 1 ? 1 : 0;
        forEach(pairs, [&](std::ptrdiff_t i) {
            misplaced |= (columns[2 * i] & 1U) | ((columns[2 * i] + 1U) ^ columns[2 * i + 1]) |
                         (columns[2 * i] - first >= width - 1 ? 1 : 0);
        });
        m_step.particles.withValues([&](const auto* values) {
            forEach(listed.size(),
                    [&, from = values + listed.begin](std::ptrdiff_t i) { scratch.listed[i] = from[i]; });
        });
        m_team.sync();
        if (misplaced == 0) {
            const std::uint8_t* shifts = m_shifts;
            for (std::ptrdiff_t i = m_team.lane; i < pairs; i += m_team.size) {
                const unsigned x = columns[2 * i] - first;
                misplaced |= shifts[x / 2];
                copyPair(scratch.listed + 2 * i, scratch.stored + x);
                copyPair(source + x, scratch.originals + 2 * i);
            }
            if (listed.size() % 2 != 0 && m_team.lane == 0) {
                scratch.stored[width - 1] = scratch.listed[listed.size() - 1];
                scratch.originals[listed.size() - 1] = source[width - 1];
            }
        }
        m_team.sync();
        if (sumOfLanes(m_team, misplaced != 0 ? 1 : 0) > 0) {
            m_step.fault->report(m_team, Fault::Overlap, {0, z, y, 0});
            return false;
        }
        return true;
    }

    APR_HOST_DEVICE void checkVoxels(int z, int y, Range listed) {
        const std::uint16_t* columns = m_step.particles.columns + listed.begin;
        const float* values = m_scratch.listed;
        const Voxel* originals = m_scratch.originals;
        const auto strays = [=, steps = m_step.meanRule.steps](std::ptrdiff_t i) {
            const float original = originals[i];
            const bool wasNan = isFloat && std::isnan(original);
            const bool bothNan = std::isnan(values[i]) & wasNan;
            const float step = steps.quantize > 0 ? steps.step(original, 1) : 0;
            return !((values[i] == original) | bothNan | (2 * fabsf(values[i] - original) <= step));
        };
        examineIf(listed.size(), strays, [&](int i) {
            requireMean(values[i], VoxelSum::of(originals[i]), {0, z, y, columns[i]});
            // The rule for means does not tell an infinity from other voxels that are not finite.
            if (std::isinf(values[i])) {
                m_step.fault->report(m_team, Fault::WrongValue, {0, z, y, columns[i]}, values[i],
                                     originals[i]);
            }
            // Release 1.0 stored it as NaN.
            noteLoss(columns[i] / 2, isFloat && std::isinf(static_cast<float>(originals[i])) ? INFINITY : 0);
        });
        if (m_step.hasCoarseSteps) {
            const auto limitsAt = [=, rule = m_step.limits.rule](std::ptrdiff_t i) {
                return rule.around(originals[i], originals[i], GuardRule::voxelShare);
            };
            examineIf(
                listed.size(),
                [=](std::ptrdiff_t i) {
                    return limitsAt(i).exclude(values[i]) & (values[i] != originals[i]);
                },
                [&](int i) {
                    if (fabsf(m_step.limits.ownOf(m_z, m_y)(columns[i] / 2).low) <= FLT_MAX) {
                        noteLoss(columns[i] / 2,
                                 m_step.lossRule.excess(values[i], 1, limitsAt(i), originals[i]));
                    }
                });
        }
    }

    /// Compilers vectorise the extremes of integers only. These order as the floats do, and map back alike.
    [[nodiscard]] APR_HOST_DEVICE static int ordered(int bits) { return bits < 0 ? bits ^ INT32_MAX : bits; }

    APR_HOST_DEVICE void measure(int z, int y, const Voxel* source) {
        using Bits = std::conditional_t<isFloat, std::int64_t, std::int32_t>;
        const float* stored = m_scratch.stored;
        auto& sums = m_scratch.ofColumns;
        const auto isFinite = [=](std::ptrdiff_t x) {
            return !isFloat || fabsf(static_cast<float>(source[x])) <= FLT_MAX;
        };
        const auto originalAt = [=](std::ptrdiff_t x) {
            return static_cast<Real>(isFinite(x) ? source[x] : 0);
        };
        const auto errorAt = [=](std::ptrdiff_t x) {
            const float value = stored[x];
            return (isFinite(x) ? value : 0) - originalAt(x);
        };
        Bits largestBits = 0;
        using Extreme = std::conditional_t<isFloat, int, Voxel>;
        Extreme lowest = std::numeric_limits<Extreme>::max();
        Extreme highest = std::numeric_limits<Extreme>::min();
        forEach(m_voxels, [&](std::ptrdiff_t x) {
            const Real error = errorAt(x);
            sums.total[x] += originalAt(x);
            sums.squares[x] += error * error;
            largestBits = larger(largestBits, std::bit_cast<Bits>(std::abs(error)));
            if constexpr (isFloat) {
                sums.count[x] += isFinite(x) ? 1 : 0;
                sums.magnitude[x] += std::abs(originalAt(x));
                const int rank = ordered(std::bit_cast<int>(source[x]));
                const int finite = isFinite(x) ? -1 : 0;
                lowest = smaller(lowest, (rank & finite) | (INT32_MAX & ~finite));
                highest = larger(highest, (rank & finite) | (INT32_MIN & ~finite));
            } else {
                lowest = smaller(lowest, source[x]);
                highest = larger(highest, source[x]);
            }
        });
        Differences& all = m_errors.differences;
        if (lowest <= highest) {
            const auto valueOf = [](int extreme) {
                return isFloat ? std::bit_cast<float>(ordered(extreme)) : static_cast<float>(extreme);
            };
            all.lowest = smaller<double>(all.lowest, valueOf(lowest));
            all.highest = larger<double>(all.highest, valueOf(highest));
        }
        if (const Real largest = std::bit_cast<Real>(largestBits);
            largest > 0 && largest >= larger(m_step.largestSoFar, all.largest.size)) {
            int x = m_team.lane;
            while (std::abs(errorAt(x)) != largest) {
                x += m_team.size;
            }
            // In the same unit as a lost place there.
            const double noise = larger(m_step.limits.rule.noise().at(stored[x]), m_step.leastNoise);
            all.largest.offer({largest, errorAt(x) / noise, 0, z, y, 2 * m_firstCell + x});
        }
    }

    /// Also adds the row's sums to those of the cells of side 4.
    APR_HOST_DEVICE void checkMeans() const {
        Scratch& scratch = m_scratch;
        const auto& columns = scratch.ofColumns;
        forEach(m_cells, [&, means = m_step.limits.fine.mean.row(m_z, m_y) + m_firstCell,
                          noise = m_step.limits.rule.noise(), least = m_step.leastNoise](std::ptrdiff_t x) {
            const auto both = [x](const Real* items) { return items[2 * x] + items[2 * x + 1]; };
            const Real perNoise = 1 / larger(noise.at(means[x]), least);
            scratch.ofCells.total[x] += both(columns.total);
            scratch.ofCells.squares[x] += both(columns.squares);
            scratch.squaresInNoise[x] += both(columns.squares) * perNoise * perNoise;
            if constexpr (isFloat) {
                scratch.ofCells.count[x] += both(columns.count);
                scratch.ofCells.magnitude[x] += both(columns.magnitude);
            }
        });
        const float voxels = voxelsInCell(m_shape, 2, m_z, m_y, 0);
        const int cutCell = m_voxels % 2 != 0 ? m_cells - 1 : -1;
        const auto isInDoubt = [&, level = m_step.placed, rule = m_step.meanRule, shifts = m_shifts,
                                values = m_values, perVoxel = 1 / voxels](std::ptrdiff_t x) {
            const VoxelSum sum = pairIn(columns, x, voxels);
            const Real mean =
                isFloat ? static_cast<Real>(sum.mean()) : static_cast<Real>(sum.total) * perVoxel;
            const bool isPlain = rule.template plainlyAccepts<Real>(values[x], mean, voxels);
            return level.ownsValue(shifts[x]) & (!isPlain | (static_cast<int>(x) == cutCell));
        };
        examineIf(m_cells, isInDoubt, [&](int x) {
            const CellIndex cell{1, m_z, m_y, m_firstCell + x};
            requireMean(m_values[x], pairIn(columns, x, voxelsInCell(m_shape, 2, m_z, m_y, cell.x)), cell);
        });
    }

    APR_HOST_DEVICE void findLosses() {
        const auto ownAt = m_step.limits.ownOf(m_z, m_y);
        const auto inheritedAt = m_step.limits.inheritedOf(m_z, m_y);
        const float* means = m_step.limits.fine.mean.row(m_z, m_y) + m_firstCell;
        const auto isInDoubt = [=, shifts = m_shifts, values = m_values,
                                first = m_firstCell](std::ptrdiff_t i) {
            const int x = first + static_cast<int>(i);
            const int shift = shifts[i];
            const int own = ownAt(x).exclude(values[i]);
            const int inherited = inheritedAt(x).exclude(values[i]);
            const bool holdsNan = isFloat && std::isnan(means[i]);
            const int hidesNan = holdsNan & !std::isnan(values[i]);
            return ((own | hidesNan) & (shift > 0)) | (inherited & (shift > 1));
        };
        examineIf(m_cells, isInDoubt, [&](int i) {
            const int x = m_firstCell + i;
            const int shift = m_shifts[i];
            const float voxels =
                voxelsInCell(m_shape, 1 << shift, 2 * m_z >> shift, 2 * m_y >> shift, 2 * x >> shift);
            noteLoss(x, m_step.lossRule.excess(m_values[i], voxels, shift > 1 ? inheritedAt(x) : ownAt(x),
                                               means[i]));
        });
    }

    APR_HOST_DEVICE void handOverSums(int z, int y) {
        VoxelSum* out = m_step.sums.row(z, y) + m_firstCell / 2;
        const Scratch& scratch = m_scratch;
        const float crossSection = voxelsInCell({m_shape.z, m_shape.y, 1}, 4, z, y, 0);
        Differences all = m_errors.differences;
        for (int x = m_team.lane; 2 * x < m_cells; x += m_team.size) {
            const VoxelSum sum =
                pairIn(scratch.ofCells, x, crossSection * static_cast<float>(smaller(4, m_voxels - 4 * x)));
            out[x] = sum;
            all.count += sum.count;
            all.squares += double{scratch.ofCells.squares[2 * x]} + scratch.ofCells.squares[2 * x + 1];
            all.squaresInNoise += double{scratch.squaresInNoise[2 * x]} + scratch.squaresInNoise[2 * x + 1];
        }
        m_errors.differences = all;
    }

    const Step& m_step;
    const Team& m_team;
    Scratch& m_scratch;
    Shape m_shape;
    RowErrors m_errors;

    /// The stretch of cells of side 2 that it is at.
    int m_z = 0;
    int m_y = 0;
    int m_firstCell = 0;
    int m_cells = 0;
    int m_voxels = 0;
    const std::uint8_t* m_shifts = nullptr;
    const float* m_values = nullptr;
};

template <class Voxel>
template <class Team>
APR_HOST_DEVICE void CompareCells<Voxel>::run(const Team& team, int task,
                                              Scratch<Team::size>& scratch) const {
    const RowErrors found =
        RowComparison<Voxel, Team>(*this, team, scratch).compare(planeOf(task), rowOf(task));
    if (team.lane == 0) {
        errors[task] = found;
    }
}

} // namespace apr
