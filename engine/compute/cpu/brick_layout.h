#pragma once

#include "engine/compute/steps/field_steps.h"

#include <vector>

namespace apr::cpu {

/// The most lines that any instruction set filters side by side.
inline constexpr int maxLaneCount = 32;

/// One thread's share of a SmoothingRegion: one segment deep, and whole segments in y and x.
struct Brick {
    int firstPlane;
    Range rows;
    Range columns;
};

/// Cuts a region into bricks that fit the caches and keep `threads` equally busy.
[[nodiscard]] std::vector<Brick> cutIntoBricks(const SmoothingRegion& region, int threads);

/// One thread's scratch memory, in floats.
struct BrickLayout {
    /// Lines smoothed along z wait until there are enough for the pass along x; one more takes unwanted
    /// planes.
    static constexpr int waitingLines = maxLaneCount + segmentOutputs;
    /// A gradient spans four planes.
    static constexpr int smoothedPlanes = 4;
    static constexpr int maxSegments = 8;
    /// Constant, so that the gradient's taps are at fixed offsets.
    static constexpr std::ptrdiff_t smoothedRowFloats =
        roundUp(maxSegments * segmentOutputs, maxLaneCount) + 16;

    explicit BrickLayout(const SmoothingRegion& region);

    std::ptrdiff_t lineFloats;
    std::ptrdiff_t rowFloats;
    int ringRows;
    std::ptrdiff_t ringPlaneFloats;

    std::ptrdiff_t lines = 0;
    std::ptrdiff_t transposedInputs;
    std::ptrdiff_t transposedOutputs;
    std::ptrdiff_t smoothed;
    std::ptrdiff_t ring;
    std::ptrdiff_t totalFloats;
};

} // namespace apr::cpu
