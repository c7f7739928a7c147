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

/// A channel of a file, and what it stands for. Channels that are compared together have one mask.
struct ComparedChannel {
    StoredImage image;
    SourceImage source;
};

/// What compareWithSource() takes even if `memoryBytes` is less, for a source that is read in place.
[[nodiscard]] std::size_t leastComparisonBytes(Shape shape, VoxelType type);
/// With this much it reads each voxel once, on all threads of the calling thread's oneTBB arena.
[[nodiscard]] std::size_t mostComparisonBytes(std::span<const SourceImage> channels);

/// Streams each channel's source, which has the image's shape, past its image. Checks that the particles
/// cover it and that each value is the mean of its voxels, measures the error and finds the lost places.
/// Channels that share their pixels are read together if there is memory for that. Throws Mismatch,
/// AprFileError, InputError for the source, DeviceError or Cancelled.
[[nodiscard]] std::vector<ErrorTotals> compareWithSource(Backend& backend,
                                                         std::span<const ComparedChannel> channels,
                                                         std::size_t memoryBytes, const RunControl& control);

} // namespace apr
