#pragma once

#include "engine/base/run_control.h"
#include "engine/formats/readers/image_source.h"

namespace apr {

/// A clause that says how the voxels of `source` lose more than their noise by becoming float32; empty if
/// they do not. `voxels` is the part of that channel and time point in question, and must have been read
/// whole. With `lossless`, noise excuses nothing. Throws Cancelled or InputError.
[[nodiscard]] std::string narrowingFault(const ImageSource& source, int channel, int time,
                                         const Volume& voxels, bool lossless, const RunControl& control);

} // namespace apr
