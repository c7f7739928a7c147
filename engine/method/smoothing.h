#pragma once

#include "engine/core/geometry.h"
#include "engine/method/boundaries.h"

#include <cfloat>
#include <cmath>
#include <type_traits>

// Step 1. Each axis is cut into segments at fixed multiples of segmentLength, and the filter restarts in
// each. So a result never depends on how the volume is cut into blocks. Axes go in the order z, x, y.

namespace apr {

inline constexpr int segmentLength = 32;
/// A segment also smooths the sample on either side of it, so no gradient reaches across a restart.
inline constexpr int segmentOutputs = segmentLength + 2;

/// The cubic smoothing spline, written as the input plus a causal and an anticausal correction. Both are
/// recursions over first differences, which keeps constants exact and offsets from costing precision.
struct SplineFilter {
    float b1 = 0;
    float b2 = 0;
    float a0 = 0;
    float a1 = 0;
    /// Samples after which the response has fallen below 1e-6; 0 if there is no smoothing.
    int runIn = 0;
};

/// The run-in at the largest λ.
inline constexpr int maxRunIn = 62;
inline constexpr int maxSegmentInputs = segmentOutputs + 2 * maxRunIn;

/// Throws SettingsError unless λ is from 0 to 100.
[[nodiscard]] SplineFilter designSplineFilter(float smoothing);

/// The filter along one axis.
struct SplineAxis {
    int length = 1;
    SplineFilter filter;

    SplineAxis() = default;
    SplineAxis(int axisLength, const SplineFilter& spline)
        : length(axisLength), filter(axisLength > 2 ? spline : SplineFilter{}) {}

    [[nodiscard]] APR_HOST_DEVICE bool smooths() const { return filter.runIn > 0; }
    [[nodiscard]] APR_HOST_DEVICE int inputCount() const { return segmentOutputs + 2 * filter.runIn; }

    /// The sample that is input number `input` of the segment that begins at `start`.
    [[nodiscard]] APR_HOST_DEVICE int sampleOfInput(int start, int input) const {
        const int position = start - 1 - filter.runIn + input;
        return smooths() ? mirrorIndex(position, length) : clampIndex(position, length);
    }

    /// The output that stands for `position`. Clamping here gives the gradient its one-sided edges and
    /// makes the last sample of an odd axis count twice.
    [[nodiscard]] APR_HOST_DEVICE int outputAt(int start, int position) const {
        return clampIndex(position, length) - start + 1;
    }

    /// The whole segments that cover `samples`.
    [[nodiscard]] static Range segmentsCovering(Range samples) {
        return {samples.begin / segmentLength * segmentLength, roundUp(samples.end, segmentLength)};
    }

    /// The samples that a run of whole segments reads.
    [[nodiscard]] Range reach(Range segments) const;
};

/// Float voxels shrink by this factor while they are smoothed, so that not even the largest overflows.
template <class Voxel>
inline constexpr float smoothingScale = std::is_floating_point_v<Voxel> ? 0x1p-8F : 1.0F;

template <class Voxel>
APR_HOST_DEVICE bool isFiniteVoxel(Voxel voxel) {
    if constexpr (std::is_floating_point_v<Voxel>) {
        return fabsf(voxel) <= FLT_MAX;
    } else {
        return true;
    }
}

template <class Voxel>
APR_HOST_DEVICE float smoothingInput(Voxel voxel) {
    return static_cast<float>(isFiniteVoxel(voxel) ? voxel : Voxel{0}) * smoothingScale<Voxel>;
}

/// One direction of the filter on one line. `Sample` is a float, or a vector of the floats of several lines.
template <class Sample>
class SplineRecursion {
public:
    APR_HOST_DEVICE explicit SplineRecursion(const Sample& first) : m_input(first) {}

    APR_HOST_DEVICE void feed(const SplineFilter& filter, const Sample& input) {
        using std::fma;
        const Sample next = fma(filter.b1, m_last, fma(filter.b2, m_beforeLast, input - m_input));
        m_beforeLast = m_last;
        m_last = next;
        m_input = input;
    }

    [[nodiscard]] APR_HOST_DEVICE Sample correct(const SplineFilter& filter, const Sample& value) const {
        using std::fma;
        return fma(filter.a0, m_last, fma(filter.a1, m_beforeLast, value));
    }

private:
    Sample m_input;
    Sample m_last{};
    Sample m_beforeLast{};
};

/// Smooths one segment: `input(i)` gives the inputs that SplineAxis numbers, and `output(i)` a reference
/// to each of the segmentOutputs results.
template <class Input, class Output>
APR_HOST_DEVICE void smoothSegment(const SplineFilter filter, const Input& input, const Output& output) {
    const int runIn = filter.runIn;
    if (runIn == 0) {
        APR_UNROLL_ON_GPU
        for (int i = 0; i < segmentOutputs; ++i) {
            output(i) = input(i);
        }
        return;
    }
    SplineRecursion causal(input(0));
    APR_UNROLL_BY(5)
    for (int i = 1; i < runIn; ++i) {
        causal.feed(filter, input(i));
    }
    APR_UNROLL_ON_GPU
    for (int i = 0; i < segmentOutputs; ++i) {
        const auto sample = input(runIn + i);
        causal.feed(filter, sample);
        output(i) = causal.correct(filter, sample);
    }
    const int last = segmentOutputs - 1 + 2 * runIn;
    SplineRecursion anticausal(input(last));
    APR_UNROLL_BY(5)
    for (int i = 1; i < runIn; ++i) {
        anticausal.feed(filter, input(last - i));
    }
    APR_UNROLL_ON_GPU
    for (int i = segmentOutputs - 1; i >= 0; --i) {
        anticausal.feed(filter, input(runIn + i));
        output(i) = anticausal.correct(filter, output(i));
    }
}

} // namespace apr
