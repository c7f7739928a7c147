#pragma once

#include "engine/base/safe_output.h"
#include "engine/formats/export/chosen_image.h"

namespace apr {

/// Writes a vertex at the centre of each particle, with its values, level and cell size, as a VTKHDF
/// unstructured grid with a step for each time point. Throws Cancelled or an Error.
void writeVtkHdf(SafeOutput& output, const ChosenImage& image, const RunControl& control);

/// Judged by a few of the time points.
[[nodiscard]] std::uint64_t estimateVtkHdfBytes(const ChosenImage& image, const RunControl& control);

} // namespace apr
