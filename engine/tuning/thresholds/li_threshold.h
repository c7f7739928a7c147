#pragma once

#include "engine/base/run_control.h"
#include "engine/compute/pipeline/field_stage.h"

#include <bit>

namespace apr {

/// Counts non-negative floats by their leading bits, in bins 0.4% wide. Integer counts make it independent
/// of the order in which values arrive.
class FloatHistogram {
public:
    void add(float value) { ++m_counts[(std::bit_cast<std::uint32_t>(value) >> droppedBits) % binCount]; }
    void add(const FloatHistogram& other);

    /// Li's minimum cross-entropy threshold (Li and Tam, 1998); 0 without values.
    [[nodiscard]] float liThreshold() const;

private:
    static constexpr int droppedBits = 15;
    static constexpr std::uint32_t binCount = 1U << (31 - droppedBits);

    std::vector<std::uint64_t> m_counts = std::vector<std::uint64_t>(binCount);
};

/// What the `bright` preset rests on: gradient and scale of the cells above the intensity threshold.
struct FieldHistograms {
    FloatHistogram gradient;
    FloatHistogram scale;

    void add(const FieldStage& fields, const Box& cells, float intensityThreshold, const RunControl& control);
};

} // namespace apr
