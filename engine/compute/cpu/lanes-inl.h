// Compiled once per instruction set: Highway's guard lets it in again for each.
#if defined(APR_ENGINE_CPU_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef APR_ENGINE_CPU_LANES_INL_H
#undef APR_ENGINE_CPU_LANES_INL_H
#else
#define APR_ENGINE_CPU_LANES_INL_H
#endif

#include "engine/compute/cpu/brick_layout.h"

#include <hwy/highway.h>

#include <array>

HWY_BEFORE_NAMESPACE();
namespace apr::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using FloatTag = hn::ScalableTag<float>;
using FloatVector = hn::Vec<FloatTag>;
inline constexpr int vectorFloats = hn::MaxLanes(FloatTag());

/// Two vectors hide a recursion's latency, and the states of both directions still fit the registers.
inline constexpr int laneCount = 2 * vectorFloats;
static_assert(maxLaneCount % laneCount == 0);

/// One sample of laneCount lines.
struct Lanes {
    FloatVector low;
    FloatVector high;

    Lanes() : Lanes(hn::Zero(FloatTag()), hn::Zero(FloatTag())) {}
    Lanes(FloatVector lowLanes, FloatVector highLanes) : low(lowLanes), high(highLanes) {}
    // Spelled out, since the implicit copies go through memory in pieces narrower than a vector.
    Lanes(const Lanes& other) : Lanes(other.low, other.high) {}
    void operator=(const Lanes& other) {
        low = other.low;
        high = other.high;
    }

    /// For aligned floats.
    static Lanes& at(float* aligned) { return *reinterpret_cast<Lanes*>(aligned); }
};

inline Lanes operator-(const Lanes& a, const Lanes& b) {
    return {hn::Sub(a.low, b.low), hn::Sub(a.high, b.high)};
}

inline FloatVector fusedMultiplyAdd(float factor, FloatVector a, FloatVector b) {
#if HWY_NATIVE_FMA
    return hn::MulAdd(hn::Set(FloatTag(), factor), a, b);
#else
    // Highway's MulAdd would round twice here.
    std::array<float, vectorFloats> values;
    std::array<float, vectorFloats> sums;
    hn::StoreU(a, FloatTag(), values.data());
    hn::StoreU(b, FloatTag(), sums.data());
    for (int lane = 0; lane < vectorFloats; ++lane) {
        sums[lane] = std::fma(factor, values[lane], sums[lane]);
    }
    return hn::LoadU(FloatTag(), sums.data());
#endif
}

inline Lanes fma(float factor, const Lanes& a, const Lanes& b) {
    return {fusedMultiplyAdd(factor, a.low, b.low), fusedMultiplyAdd(factor, a.high, b.high)};
}

template <class Input, class Output>
void smoothSegment(const SplineFilter& filter, const Input& input, const Output& output) {
    SegmentSmoother<Lanes>(filter, input)
        .finish([&, runIn = filter.runIn](int i) { return input(runIn + i); }, output);
}

/// smoothingInput() of laneCount voxels.
template <class Voxel>
Lanes loadSmoothingInputs(const Voxel* voxels) {
    const auto load = [](const Voxel* first) {
        const FloatTag tag;
        const auto loaded = hn::LoadU(hn::Rebind<Voxel, FloatTag>(), first);
        if constexpr (std::is_floating_point_v<Voxel>) {
            return hn::Mul(hn::IfThenElseZero(hn::IsFinite(loaded), loaded),
                           hn::Set(tag, smoothingScale<Voxel>));
        } else {
            return hn::ConvertTo(tag, hn::PromoteTo(hn::RebindToSigned<FloatTag>(), loaded));
        }
    };
    return {load(voxels), load(voxels + vectorFloats)};
}

/// Four floats each from rows `first`, `first` + 4, and so on.
template <class Tag, class Row>
hn::Vec<Tag> gatherQuads(Tag tag, const Row& row, int first) {
    if constexpr (hn::MaxLanes(Tag()) == 4) {
        return hn::LoadU(tag, row(first));
    } else {
        const hn::Half<Tag> half;
        constexpr int halfLanes = hn::MaxLanes(hn::Half<Tag>());
        return hn::Combine(tag, gatherQuads(half, row, first + halfLanes), gatherQuads(half, row, first));
    }
}

/// column(c)[r] = row(r)[c] for four columns of vectorFloats rows.
template <class Row, class Column>
void transposeQuads(const Row& row, const Column& column) {
    const FloatTag tag;
    const FloatVector row0 = gatherQuads(tag, row, 0);
    const FloatVector row1 = gatherQuads(tag, row, 1);
    const FloatVector row2 = gatherQuads(tag, row, 2);
    const FloatVector row3 = gatherQuads(tag, row, 3);
    const FloatVector evenLow = hn::InterleaveLower(tag, row0, row2);
    const FloatVector oddLow = hn::InterleaveLower(tag, row1, row3);
    const FloatVector evenHigh = hn::InterleaveUpper(tag, row0, row2);
    const FloatVector oddHigh = hn::InterleaveUpper(tag, row1, row3);
    hn::Store(hn::InterleaveLower(tag, evenLow, oddLow), tag, column(0));
    hn::Store(hn::InterleaveUpper(tag, evenLow, oddLow), tag, column(1));
    hn::Store(hn::InterleaveLower(tag, evenHigh, oddHigh), tag, column(2));
    hn::Store(hn::InterleaveUpper(tag, evenHigh, oddHigh), tag, column(3));
}

} // namespace apr::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
