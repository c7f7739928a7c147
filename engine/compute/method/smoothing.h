#pragma once

#include "engine/base/geometry.h"
#include "engine/compute/method/boundaries.h"

#include <cfloat>
#include <cmath>
#include <type_traits>

// Step 1. Each axis is cut into segments at fixed multiples of segmentLength, and the filter restarts in
// each. So a result never depends on how the volume is cut into slabs and bands. Axes go in the order z, x,
// y.

namespace apr {

inline constexpr int segmentLength = 32;
/// A segment also smooths the voxel on either side of it, so no gradient reaches across a restart.
inline constexpr int segmentOutputs = segmentLength + 2;

/// The cubic smoothing spline, written as the input plus a causal and an anticausal correction. Both are
/// recursions over first differences, which keeps constants exact and offsets from costing precision.
struct SplineFilter {
    float b1 = 0;
    float b2 = 0;
    float a0 = 0;
    float a1 = 0;
    /// Voxels after which the response has fallen below 1e-6; 0 if there is no smoothing.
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

    /// The voxel that is input number `input` of the segment that begins at `start`.
    [[nodiscard]] APR_HOST_DEVICE int positionOfInput(int start, int input) const {
        const int position = start - 1 - filter.runIn + input;
        return smooths() ? mirrorIndex(position, length) : clampIndex(position, length);
    }

    /// Calls `replace(output, edge output)` for a segment's outputs that lie beyond the axis. Repeating the
    /// edge there gives the gradient its one-sided ends, and makes the last voxel of an odd axis count
    /// twice.
    template <class Replace>
    APR_HOST_DEVICE void forOutputsBeyondEnds(int start, const Replace& replace) const {
        if (start == 0) {
            replace(0, 1);
        }
        APR_UNROLL_BY(1)
        for (int output = length - start + 1; output < segmentOutputs; ++output) {
            replace(output, length - start);
        }
    }

    /// The whole segments that cover `voxels`.
    [[nodiscard]] static Range segmentsCovering(Range voxels) {
        return {voxels.begin / segmentLength * segmentLength, roundUp(voxels.end, segmentLength)};
    }

    /// The voxels that a run of whole segments reads.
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

/// One direction of the filter on one line. `Value` is a float, or a vector of the floats of several lines.
template <class Value>
class SplineRecursion {
public:
    APR_HOST_DEVICE explicit SplineRecursion(const Value& first) : m_input(first) {}

    APR_HOST_DEVICE void feed(const SplineFilter& filter, const Value& input) {
        using std::fma;
        const Value next = fma(filter.b1, m_last, fma(filter.b2, m_beforeLast, input - m_input));
        m_beforeLast = m_last;
        m_last = next;
        m_input = input;
    }

    [[nodiscard]] APR_HOST_DEVICE Value correct(const SplineFilter& filter, const Value& value) const {
        using std::fma;
        return fma(filter.a0, m_last, fma(filter.a1, m_beforeLast, value));
    }

private:
    Value m_input;
    Value m_last{};
    Value m_beforeLast{};
};

/// Both directions of the filter on one segment.
template <class Value>
class SegmentSmoother {
public:
    /// Runs in from both ends. `input(i)` gives the inputs that SplineAxis numbers.
    template <class Input>
    APR_HOST_DEVICE SegmentSmoother(const SplineFilter& filter, const Input& input)
        : m_filter(filter), m_causal(input(0)), m_anticausal(input(lastInput())) {
        int fed = 1;
#ifdef __CUDA_ARCH__
        // A card needs many loads in flight to hide their latency.
        runIn<12>(input, fed);
        runIn<4>(input, fed);
#endif
        runIn<2>(input, fed);
        runIn<1>(input, fed);
    }

    /// `own(i)` gives input runIn + i, and `output(i)` a reference to result i of segmentOutputs.
    template <class Input, class Output>
    APR_HOST_DEVICE void finish(const Input& own, const Output& output) {
        if (m_filter.runIn == 0) {
            APR_UNROLL_ON_GPU
            for (int i = 0; i < segmentOutputs; ++i) {
                output(i) = own(i);
            }
            return;
        }
        APR_UNROLL_ON_GPU
        for (int i = 0; i < segmentOutputs; ++i) {
            const Value value = own(i);
            m_causal.feed(m_filter, value);
            output(i) = m_causal.correct(m_filter, value);
        }
        APR_UNROLL_ON_GPU
        for (int i = segmentOutputs - 1; i >= 0; --i) {
            m_anticausal.feed(m_filter, own(i));
            output(i) = m_anticausal.correct(m_filter, static_cast<Value>(output(i)));
        }
    }

private:
    [[nodiscard]] APR_HOST_DEVICE int lastInput() const { return segmentOutputs - 1 + 2 * m_filter.runIn; }

    template <int Batch, class Input>
    APR_HOST_DEVICE void runIn(const Input& input, int& fed) {
        APR_UNROLL_BY(1)
        for (; fed + Batch <= m_filter.runIn; fed += Batch) {
            APR_UNROLL_BY(12)
            for (int i = 0; i < Batch; ++i) {
                m_causal.feed(m_filter, input(fed + i));
                m_anticausal.feed(m_filter, input(lastInput() - fed - i));
            }
        }
    }

    SplineFilter m_filter;
    SplineRecursion<Value> m_causal;
    SplineRecursion<Value> m_anticausal;
};

} // namespace apr
