#pragma once

#include "engine/base/geometry.h"
#include "engine/base/parameters.h"

#include <span>

namespace apr {

/// Completes a curve whose `dark` and `background` are known, from packed patches of one shape. Structure
/// only ever adds variance, so the octave of brightness with the lowest slope decides. In doubt the curve
/// comes out too low, which keeps more.
[[nodiscard]] NoiseCurve withMeasuredSlope(NoiseCurve curve, std::span<const float> patches, Shape patch);

} // namespace apr
