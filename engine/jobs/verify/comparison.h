#pragma once

#include "engine/jobs/verify/error_measures.h"
#include "engine/jobs/verify/stored_image.h"

namespace apr {

class Backend;

/// One channel at one time point of a source.
struct SourceImage {
    std::shared_ptr<const Volume> voxels;
    /// Nothing counts as lost where the optional mask is 0, or at this brightness and below.
    std::shared_ptr<const Volume> mask = {};
    float intensityThreshold = Thresholds::noIntensityThreshold;
    /// K of the limits.
    float deviations = defaultGuard;
};

/// What compareWithSource() takes even if `memoryBytes` is less, for a source that is read in place.
[[nodiscard]] std::size_t leastComparisonBytes(Shape shape, VoxelType type);
/// With this much it reads each voxel once, on all threads of the calling thread's oneTBB arena.
[[nodiscard]] std::size_t mostComparisonBytes(const SourceImage& source);

/// Streams `source`, which has the image's shape, past the image. Checks that the particles cover it and that
/// each value is the mean of its voxels, measures the error and finds the lost places. Throws Mismatch,
/// AprFileError, InputError for the source, DeviceError or Cancelled.
[[nodiscard]] ErrorTotals compareWithSource(Backend& backend, const StoredImage& image,
                                            const SourceImage& source, std::size_t memoryBytes,
                                            const RunControl& control);

} // namespace apr
