#pragma once

#include "engine/base/parameters.h"
#include "engine/base/run_control.h"
#include "engine/base/volume.h"

namespace apr {

/// Of the darkest parts, in the units of the voxels.
struct NoiseEstimate {
    /// σ; always positive.
    float noise = 1;
    float background = 0;
    /// False if nothing in the sample varies, so that `noise` is only the least that the type can show.
    bool measured = false;
    /// Its `dark` is `noise`, or 0 if the darkest parts have none.
    NoiseCurve curve = {};

    bool operator==(const NoiseEstimate&) const = default;
};

/// From patches that the shape alone picks: a few stripes of rows, at most 5% of a large stack, read in
/// parallel. Patches where the optional `mask` is zero are left out.
[[nodiscard]] NoiseEstimate estimateNoise(const Volume& volume, const Volume* mask = nullptr,
                                          const RunControl& control = {});

struct PlaneNoise {
    int plane = 0;
    NoiseEstimate estimate;
};

/// The estimate for each plane, or for `maxPlanes` evenly spaced ones of a deeper stack. It samples the same
/// places in every plane, and measures no slope.
[[nodiscard]] std::vector<PlaneNoise> noiseProfile(const Volume& volume, const Volume* mask = nullptr,
                                                   int maxPlanes = 256, const RunControl& control = {});

} // namespace apr
