#pragma once

#include "engine/formats/readers/image_series.h"
#include "engine/tuning/cache/stack_sample.h"

namespace apr {

/// Where the passes over a series run that `bright` and a target ratio need.
struct SeriesPasses {
    Backend& backend;
    const ImageSeries& series;
    std::size_t memoryBytes;
    /// Crops of one of the time points that the caller keeps anyway; may be null.
    StackSample* cache = nullptr;
    int cacheTime = 0;
    /// For a series of more voxels, a target ratio is estimated from the cache instead of counted.
    std::int64_t mostCountedVoxels = INT64_MAX;
    /// Automatic thresholds are found even where the user's replace them, so that both can be shown.
    bool findsReplaced = false;
    /// Far fewer crops of the cache's time point, which give a search its first guess; may be null.
    StackSample* quickCache = nullptr;

    /// The cache's crop if it holds the entire series, so that its fields can stand in for a pass.
    [[nodiscard]] CachedCrop* heldSeries() const {
        return cache != nullptr && series.timeCount() == 1 ? cache->whole() : nullptr;
    }
};

/// The time points that stand for a series: the first, the middle and the last.
[[nodiscard]] inline std::vector<int> sampledTimes(const ImageSeries& series) {
    const int count = series.timeCount();
    return count == 1   ? std::vector{0}
           : count == 2 ? std::vector{0, 1}
                        : std::vector{0, count / 2, count - 1};
}

/// A pass over this many voxels takes a few seconds.
inline constexpr std::int64_t quickPassVoxels = std::int64_t{1} << 30;

} // namespace apr
