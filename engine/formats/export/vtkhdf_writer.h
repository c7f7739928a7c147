#pragma once

#include "engine/base/safe_output.h"
#include "engine/formats/apr/apr_file.h"

namespace apr {

/// Writes a vertex at the centre of each particle, with its values, level and cell size, as a VTKHDF
/// unstructured grid with a step for each time point. Throws Cancelled or an Error.
void writeVtkHdf(SafeOutput& output, const AprFile& file, const std::vector<int>& channels,
                 const std::vector<int>& times, const RunControl& control);

/// In a file of fewer than 2³¹ particles, without the values.
inline constexpr std::size_t vtkHdfBytesPerParticle = 24;

} // namespace apr
