#pragma once

#include "engine/base/geometry.h"
#include "engine/base/parameters.h"

#include <span>

namespace apr {

/// The curve of noise that is `dark` in the darkest parts, from one or more packed patches of one shape.
/// Structure only ever adds variance, so the octave of brightness with the lowest slope decides. In doubt the
/// curve comes out too low, which keeps more.
[[nodiscard]] NoiseCurve measureNoiseCurve(float dark, std::span<const float> patches, Shape patch);

} // namespace apr
