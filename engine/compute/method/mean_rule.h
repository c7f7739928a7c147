#pragma once

#include "engine/compute/steps/value_steps.h"

// Verification's idea of a value. It shares no arithmetic of means with the conversion, so that a fault there
// cannot hide itself.
namespace apr {

/// Of the finite voxels in a cell. Doubles hold the sums of integers exactly.
struct VoxelSum {
    double total = 0.0;
    double count = 0.0;
    /// The sum of the magnitudes, which bounds the rounding of floats; 0 for integers.
    double magnitude = 0.0;

    [[nodiscard]] APR_HOST_DEVICE static VoxelSum of(float voxel) {
        const bool finite = fabsf(voxel) <= FLT_MAX;
        return {finite ? voxel : 0.0, finite ? 1.0 : 0.0, finite ? fabsf(voxel) : 0.0};
    }

    APR_HOST_DEVICE VoxelSum& operator+=(const VoxelSum& other) {
        total += other.total;
        count += other.count;
        magnitude += other.magnitude;
        return *this;
    }
    /// NaN without a finite voxel.
    [[nodiscard]] APR_HOST_DEVICE double mean() const { return total / count; }
};

/// A cell on the grid whose side is 2^shift voxels.
struct CellIndex {
    int shift;
    int z;
    int y;
    int x;
};

/// Whether a stored value is the mean of its voxels.
struct MeanRule {
    /// The values that LibAPR's square-root coding can hold on either side of a value.
    struct CodingSteps {
        std::uint16_t below;
        std::uint16_t above;
    };

    /// Of a float mean that was rounded once, as a share of the mean magnitude of its voxels.
    static constexpr double floatRounding = 0x1p-22;
    /// The backends flush subnormal numbers to 0.
    static constexpr double flushed = 2.0 * FLT_MIN;

    Shape shape;
    /// No step that the conversion took is wider than these.
    ValueRule steps;
    bool hasFloatValues = false;
    /// Otherwise LibAPR wrote them, which truncates at each level and weights the voxels at the edge
    /// unevenly.
    bool hasExactMeans = true;
    /// One for each uint16, if the values are in that coding.
    const CodingSteps* coding = nullptr;

    /// A test that vectorises, and that nearly all sound values pass. The cell has at most `voxels`.
    template <class Real>
    [[nodiscard]] APR_HOST_DEVICE bool plainlyAccepts(Real value, Real mean, float voxels) const {
        const Real excess = value - mean;
        const Real halfStep = steps.step(static_cast<float>(mean), voxels) / 2;
        const bool countsAreRounded = !hasFloatValues & (halfStep <= Real{0.5});
        const Real slack = halfStep + (hasFloatValues ? Real{floatRounding} : 0) * std::abs(mean);
        const bool isRounded = (excess > Real{-0.5}) & (excess <= Real{0.5});
        return (countsAreRounded & isRounded) | (!countsAreRounded & (std::abs(excess) <= slack));
    }

    [[nodiscard]] APR_HOST_DEVICE bool accepts(double value, const VoxelSum& sum,
                                               const CellIndex& cell) const {
        const auto isCut = [&](int index, int length) {
            return length > 1 && (index + 1) << cell.shift > length;
        };
        if (!hasExactMeans && (isCut(cell.z, shape.z) || isCut(cell.y, shape.y) || isCut(cell.x, shape.x))) {
            return true;
        }
        if (sum.count == 0) {
            return !(fabs(value) <= DBL_MAX);
        }
        const double mean = sum.mean();
        const double halfStep = steps.step(static_cast<float>(mean),
                                           voxelsInCell(shape, 1 << cell.shift, cell.z, cell.y, cell.x)) /
                                2;
        if (hasFloatValues || halfStep > 0.5) {
            // LibAPR rounds at each level.
            const double rounding = hasExactMeans ? floatRounding : 1e-5;
            return fabs(value - mean) <=
                   halfStep + rounding * larger(sum.magnitude / sum.count, mean) + flushed;
        }
        // The sums of over 2³² voxels may have been rounded.
        double slack = sum.count > 0x1p32 ? 1e-6 : 0.0;
        if (!hasExactMeans) {
            slack = cell.shift + (coding != nullptr ? 1 : 0);
        }
        const auto rounded = [](double exact) {
            return static_cast<int>(smaller(larger(floor(exact + 0.5), 0.0), 65535.0));
        };
        const int least = rounded(mean - slack);
        const int most = rounded(mean + slack);
        return value >= (coding != nullptr ? coding[least].below : least) &&
               value <= (coding != nullptr ? coding[most].above : most);
    }
};

} // namespace apr
