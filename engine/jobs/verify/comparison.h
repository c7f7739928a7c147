#pragma once

#include "engine/jobs/verify/error_measures.h"
#include "engine/jobs/verify/value_check.h"

namespace apr {

/// What compareWithSource() takes even if `memoryBytes` is less.
[[nodiscard]] std::size_t leastComparisonBytes(Shape shape, VoxelType type);

/// Streams `source`, which has the image's shape and type, past the image. Checks that the particles cover
/// it and that each value is the mean of its voxels, and measures the error. `time` labels the places.
/// Throws Mismatch, AprFileError, InputError for the source, or Cancelled.
[[nodiscard]] ErrorTotals compareWithSource(const StoredImage& image, const Volume& source, int time,
                                            std::size_t memoryBytes, const RunControl& control);

} // namespace apr
