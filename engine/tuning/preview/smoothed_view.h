#pragma once

#include "engine/compute/steps/lattice.h"
#include "engine/tuning/cache/stack_sample.h"

namespace apr {

/// The smoothed voxels of a cut. The filter gives a whole segment of cuts at once, so it keeps those for the
/// next slice.
class SmoothedView {
public:
    /// False for a zoomed-out view of so many voxels that smoothing them all would be slow.
    [[nodiscard]] static bool suits(const Lattice& cut);

    [[nodiscard]] std::vector<float> valuesAt(StackSample& stack, int channel, float smoothing,
                                              const Lattice& cut, const RunControl& control);

private:
    void compute(StackSample& stack, int channel, float smoothing, const Box& box, const RunControl& control);

    int m_channel = 0;
    float m_smoothing = 0;
    /// Empty unless `m_smoothed` is valid.
    Box m_box;
    HostBuffer m_smoothed;
    HostBuffer m_voxels;
};

} // namespace apr
