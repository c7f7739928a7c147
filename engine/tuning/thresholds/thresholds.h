#pragma once

#include "engine/compute/pipeline/conversion.h"
#include "engine/compute/statistics/noise.h"
#include "engine/formats/readers/image_series.h"
#include "engine/tuning/settings/settings.h"

#include <string>

namespace apr {

struct ChannelThresholds {
    /// What the conversion uses.
    Thresholds thresholds;
    /// What the preset alone gives.
    Thresholds automatic;
    NoiseEstimate estimate;

    bool operator==(const ChannelThresholds&) const = default;
};

/// Settings made definite for one series.
struct SeriesThresholds {
    /// In the order of the series' channels.
    std::vector<ChannelThresholds> channels;
    /// Settings::mask, opened; may be null.
    std::shared_ptr<const Volume> mask;
    /// Sentences for the user, such as that the target ratio is out of reach.
    std::vector<std::string> notes;
};

/// Validates `settings` and finds the thresholds that serve every time point of `series`. They do not depend
/// on the backend, the threads or `memoryBytes`. `faint` reads a small sample and leaves the backend alone;
/// `bright` and a target ratio make a pass over the stack. Throws Cancelled or an Error.
[[nodiscard]] SeriesThresholds findThresholds(Backend& backend, const Settings& settings,
                                              const ImageSeries& series,
                                              std::size_t memoryBytes = Conversion::unlimitedMemory,
                                              const RunControl& control = {});

/// What convert() takes for one of the series' own time points. In a series of several, it reads a sample of
/// that time point for its noise. Throws Cancelled or InputError.
[[nodiscard]] Conversion conversionFor(const Settings& settings, const ImageSeries& series,
                                       const SeriesThresholds& thresholds, int time,
                                       const RunControl& control = {});

/// The same, given each channel's noise at that time point.
[[nodiscard]] Conversion conversionWithNoise(const Settings& settings, const ImageSeries& series,
                                             const SeriesThresholds& thresholds, int time,
                                             std::span<const NoiseCurve> noise);

/// A conversion that takes as much memory as any that these settings give. Reads nothing.
[[nodiscard]] Conversion outlineFor(const Settings& settings, const ImageSeries& series,
                                    std::shared_ptr<const Volume> mask);

/// Below this many voxels per particle, tell the user that the conversion saves next to nothing.
inline constexpr double poorRatio = 1.5;

} // namespace apr
