#pragma once

#include "engine/formats/export/chosen_image.h"

namespace apr {

/// Writes `image` and its coarser levels to the folder that its request names, and returns their size.
/// It replaces no folder but an earlier export to which nothing was added. Throws Cancelled or an Error.
std::uint64_t writeOmeZarr(const ChosenImage& image, const RunControl& control);

[[nodiscard]] std::uint64_t estimateOmeZarrBytes(const ChosenImage& image, const RunControl& control);

} // namespace apr
