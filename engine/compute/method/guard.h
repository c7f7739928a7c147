#pragma once

#include "engine/base/geometry.h"
#include "engine/compute/method/noise_rule.h"

// The guard: the limits within which the value of a cell hides nothing of the voxels beneath it. They come
// from three local means: the voxel, the fine mean [1 2 1]/4 of voxels, and the same coarse mean of the cells
// of side 2.
namespace apr {

/// The least and the greatest value that a cell may be given.
struct Limits {
    float low = -INFINITY;
    float high = INFINITY;

    /// For a cell that must be split whatever its mean.
    [[nodiscard]] APR_HOST_DEVICE static Limits impossible() { return {INFINITY, -INFINITY}; }

    /// A limit of `other` that is NaN does not bind.
    [[nodiscard]] APR_HOST_DEVICE Limits within(const Limits& other) const {
        return {larger(other.low, low), smaller(other.high, high)};
    }
    [[nodiscard]] APR_HOST_DEVICE bool exclude(float value) const {
        return static_cast<bool>((low > high) | (value < low) | (value > high));
    }
};

/// The limits of a cell with the mean of its voxels, which is NaN if one of them is not finite.
struct LimitedMean {
    Limits limits;
    float mean = 0;

    /// With the next cell along an axis, which holds `share` of their voxels.
    [[nodiscard]] APR_HOST_DEVICE LimitedMean merged(const LimitedMean& next, float share) const {
        const bool mixed = std::isnan(mean) != std::isnan(next.mean);
        const Limits both = limits.within(next.limits);
        return {{mixed ? INFINITY : both.low, mixed ? -INFINITY : both.high},
                mean + share * (next.mean - mean)};
    }
};

/// The voxels that the cell number `cell` of side 2 needs along an axis: its own two, and one on either side.
struct CellTaps {
    int at[4];
    /// False at the end of an odd axis, where the cell's only voxel counts twice.
    bool hasSecond;

    APR_HOST_DEVICE CellTaps(int cell, int length) : hasSecond(2 * cell + 1 < length) {
        at[0] = mirrorIndex(2 * cell - 1, length);
        at[1] = 2 * cell;
        at[2] = mirrorIndex(2 * cell + 1, length);
        at[3] = hasSecond ? mirrorIndex(2 * cell + 2, length) : at[2];
    }
};

/// Four times the fine means of a cell's two voxels along an axis. Constants stay exact.
struct FinePair {
    float first;
    float second;

    APR_HOST_DEVICE FinePair(float before, float own, float next, float after, bool hasSecond)
        : first((before + own) + (own + next)), second(hasSecond ? (own + next) + (next + after) : first) {}
};

/// What one column of voxels adds to the limits of a cell: the work along z and y.
struct VoxelColumn {
    /// Floats are scaled down at once, so that no sum overflows. Integers are exact either way.
    template <class Voxel>
    static constexpr float inputScale = std::is_floating_point_v<Voxel> ? 0x1p-6F : 1.0F;
    enum Kinds : int { Finite = 1, NotANumber = 2, Infinite = 4 };

    float fine[4];
    float highest;
    float lowest;
    float sum;
    /// The sum of the Kinds among its four own voxels.
    int kinds;

    /// `voxel(z, y)` takes indices into CellTaps::at.
    template <class Voxel, class Read>
    [[nodiscard]] APR_HOST_DEVICE static VoxelColumn of(const Read& voxel, bool secondZ, bool secondY) {
        const auto scaled = [](float value) {
            return std::is_integral_v<Voxel> || fabsf(value) <= FLT_MAX ? value * inputScale<Voxel> : NAN;
        };
        const auto alongZ = [&](int y) {
            return FinePair(scaled(voxel(0, y)), scaled(voxel(1, y)), scaled(voxel(2, y)),
                            scaled(voxel(3, y)), secondZ);
        };
        const FinePair z0 = alongZ(0);
        const FinePair z1 = alongZ(1);
        const FinePair z2 = alongZ(2);
        const FinePair z3 = alongZ(3);
        const FinePair near(z0.first, z1.first, z2.first, z3.first, secondY);
        const FinePair far(z0.second, z1.second, z2.second, z3.second, secondY);
        const float a = voxel(1, 1);
        const float nextRow = voxel(1, 2);
        const float nextPlane = voxel(2, 1);
        const float nextBoth = voxel(2, 2);
        const float b = secondY ? nextRow : a;
        const float c = secondZ ? nextPlane : a;
        const float d = secondZ ? (secondY ? nextBoth : nextPlane) : b;
        const auto kindOf = [](float value) {
            return std::is_integral_v<Voxel> || fabsf(value) <= FLT_MAX ? Finite
                   : std::isnan(value)                                  ? NotANumber
                                                                        : Infinite;
        };
        return {{near.first, near.second, far.first, far.second},
                larger(larger(a, b), larger(c, d)),
                smaller(smaller(a, b), smaller(c, d)),
                (scaled(a) + scaled(b)) + (scaled(c) + scaled(d)),
                kindOf(a) | kindOf(b) | kindOf(c) | kindOf(d)};
    }
};

/// The share of white noise that remains in the fine and the coarse mean, along one axis. It is larger where
/// the mirror counts a voxel twice.
class NoiseShares {
public:
    NoiseShares() = default;
    explicit NoiseShares(int length) : m_last(divideUp(length, 2) - 1) {
        // The variance of the last cell's mean; that of any other is a half.
        const double last = length % 2 == 0 ? 0.5 : 1;
        const auto root = [](double variance) { return static_cast<float>(std::sqrt(variance)); };
        m_fineEnd = root(length == 1 ? 1 : 0.5);
        m_coarseLast = root(m_last == 0 ? last : (0.5 + last) / 4);
        m_coarseFirst = m_last <= 1 ? m_coarseLast : 0.5F;
        m_coarseBeforeLast = root((2.5 + last) / 16);
    }

    /// The larger of those of the cell's two voxels.
    [[nodiscard]] APR_HOST_DEVICE float fine(int cell) const {
        return cell == 0 || cell == m_last ? m_fineEnd : 0.61237244F;
    }
    [[nodiscard]] APR_HOST_DEVICE float coarse(int cell) const {
        const float inner = cell == m_last - 1 ? m_coarseBeforeLast : 0.4330127F;
        return cell == 0 ? m_coarseFirst : cell == m_last ? m_coarseLast : inner;
    }

private:
    int m_last = 0;
    float m_fineEnd = 1;
    float m_coarseFirst = 1;
    float m_coarseBeforeLast = 1;
    float m_coarseLast = 1;
};

/// What decides one channel's limits, apart from the mask.
struct GuardSettings {
    /// K.
    float deviations = defaultGuard;
    NoiseCurve noise;
    float intensityThreshold = Thresholds::noIntensityThreshold;

    bool operator==(const GuardSettings&) const = default;
};

/// What a cell of side 2 knows from its voxels and their neighbours alone.
struct FineLimits {
    /// From the voxels and the fine means.
    Limits limits;
    /// The highest lower limit of the fine means.
    float peak;
    float mean;
};

class GuardRule {
public:
    /// Single voxels have heavier tails than means have.
    static constexpr float voxelShare = 1.5F;
    /// The cells around a cell whose mean a peak must exceed, and the voxels on which a cell's limits depend.
    static constexpr int surroundRadius = 2;
    static constexpr int haloVoxels = 2 * surroundRadius;

    GuardRule(const GuardSettings& settings, Shape voxels)
        : m_noise(settings.noise),
          m_deviations(settings.deviations),
          m_intensityThreshold(settings.intensityThreshold),
          m_lossless(settings.deviations == 0 || settings.noise.dark == 0),
          m_z(voxels.z),
          m_y(voxels.y),
          m_x(voxels.x) {}

    [[nodiscard]] APR_HOST_DEVICE const NoiseRule& noise() const { return m_noise; }

    /// The limits that local means from `lowest` to `highest` set, if `share` of the noise remains in them.
    [[nodiscard]] APR_HOST_DEVICE Limits around(float highest, float lowest, float share) const {
        const float deviations = m_deviations * share;
        return {highest - deviations * m_noise.at(highest), lowest + deviations * m_noise.at(lowest)};
    }

    /// `column(i)` gives the VoxelColumn at CellTaps::at[i] along x.
    template <class Voxel, class Column>
    [[nodiscard]] APR_HOST_DEVICE FineLimits fineLimits(const Column& column, bool secondX, int z, int y,
                                                        int x) const {
        const VoxelColumn before = column(0);
        const VoxelColumn own = column(1);
        const VoxelColumn next = column(2);
        const VoxelColumn after = column(3);
        float highest = -INFINITY;
        float lowest = INFINITY;
        APR_UNROLL_BY(4)
        for (int i = 0; i < 4; ++i) {
            const FinePair pair(before.fine[i], own.fine[i], next.fine[i], after.fine[i], secondX);
            highest = larger(pair.first, larger(pair.second, highest));
            lowest = smaller(pair.first, smaller(pair.second, lowest));
        }
        constexpr float unscale = 1 / VoxelColumn::inputScale<Voxel>;
        const Limits fine = binding(around(highest * (unscale / 64), lowest * (unscale / 64),
                                           m_z.fine(z) * m_y.fine(y) * m_x.fine(x)));
        const Limits both = around(larger(own.highest, secondX ? next.highest : own.highest),
                                   smaller(own.lowest, secondX ? next.lowest : own.lowest), voxelShare)
                                .within(fine);
        const float mean = (own.sum + (secondX ? next.sum : own.sum)) * (unscale / 8);
        if constexpr (std::is_floating_point_v<Voxel>) {
            // A cell of NaN alone sets no limits. Any other that is not finite is split down to its voxels.
            const int kinds = own.kinds | (secondX ? next.kinds : 0);
            const float otherLow = kinds == VoxelColumn::NotANumber ? -INFINITY : INFINITY;
            const bool finite = kinds == VoxelColumn::Finite;
            return {{finite ? both.low : otherLow, finite ? both.high : -otherLow}, fine.low, mean};
        } else {
            return {both, fine.low, mean};
        }
    }

    /// The limits on the value of a cell of side 2 itself. `coarseMean` is -infinity outside the mask.
    [[nodiscard]] APR_HOST_DEVICE Limits ownLimits(const Limits& fine, float coarseMean) const {
        const bool exempt = isExempt(coarseMean);
        const bool free = static_cast<bool>(exempt & (fine.low != INFINITY));
        return {free ? -INFINITY : fine.low, free ? INFINITY : fine.high};
    }

    /// The limits that a cell of side 2 sets for the larger cells that hold it.
    [[nodiscard]] APR_HOST_DEVICE Limits inheritedLimits(const Limits& fine, float coarseMean, int z, int y,
                                                         int x) const {
        const Limits coarse = around(coarseMean, coarseMean, m_z.coarse(z) * m_y.coarse(y) * m_x.coarse(x));
        return ownLimits(fine.within(binding(coarse)), coarseMean);
    }

    /// Whether a cell of side 2 hides something, or holds a peak that must keep its voxels.
    [[nodiscard]] APR_HOST_DEVICE bool splits(const FineLimits& cell, float coarseMean,
                                              float surroundMean) const {
        const bool hides = ownLimits(cell.limits, coarseMean).exclude(cell.mean);
        const bool peaks = cell.peak > surroundMean;
        const bool counts = !isExempt(coarseMean);
        return static_cast<bool>(hides | (peaks & counts));
    }

private:
    [[nodiscard]] APR_HOST_DEVICE bool isExempt(float coarseMean) const {
        return coarseMean <= m_intensityThreshold;
    }

    /// Without noise only the voxels set limits: their neighbours would split cells that lose nothing.
    [[nodiscard]] APR_HOST_DEVICE Limits binding(const Limits& ofMeans) const {
        return {m_lossless ? -INFINITY : ofMeans.low, m_lossless ? INFINITY : ofMeans.high};
    }

    NoiseRule m_noise;
    float m_deviations;
    float m_intensityThreshold;
    bool m_lossless;
    NoiseShares m_z;
    NoiseShares m_y;
    NoiseShares m_x;
};

/// Judges stored values by the limits of the default guard. A lost place is a block in which one lies
/// outside.
class LossRule {
public:
    static constexpr int blockSide = 8;

    /// `leastNoise` is positive, and is the unit where the curve gives less. Rounding is allowed for: to
    /// whole counts if `roundsToCounts`, and to the steps of `quantize` as far as Q = 1.
    LossRule(const NoiseCurve& noise, float leastNoise, bool roundsToCounts, float quantize)
        : m_steps{NoiseRule(noise), std::min(quantize, 1.0F)},
          m_leastNoise(leastNoise),
          m_rounding(roundsToCounts ? 0.5F : 2 * FLT_MIN) {}

    /// How far the `value` of a cell of `voxels` voxels lies beyond `limits`, in units of the noise there:
    /// negative if it is too dark, and 0 if nothing is lost. `mean` is that of the voxels which set the
    /// limits. Hiding voxels that are not finite gives infinity.
    [[nodiscard]] APR_HOST_DEVICE float excess(float value, float voxels, const Limits& limits,
                                               float mean) const {
        if (limits.low == INFINITY || (std::isnan(mean) && !std::isnan(value))) {
            return INFINITY;
        }
        if (!limits.exclude(value)) {
            return 0;
        }
        const float allowed =
            m_rounding + fabsf(value) * 0x1p-20F + m_steps.step(value + m_steps.noise.at(value), voxels) / 2;
        const float below = limits.low - value;
        const float above = value - limits.high;
        const float beyond = larger(below, above);
        return beyond <= allowed
                   ? 0
                   : (below > above ? -beyond : beyond) / larger(m_steps.noise.at(value), m_leastNoise);
    }

private:
    ValueRule m_steps;
    float m_leastNoise;
    float m_rounding;
};

} // namespace apr
