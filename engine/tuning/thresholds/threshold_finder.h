#pragma once

#include "engine/tuning/thresholds/series_passes.h"
#include "engine/tuning/thresholds/thresholds.h"

namespace apr {

/// findThresholds() with a memory: for one series, it measures again only what a change of settings affects.
class ThresholdFinder {
public:
    [[nodiscard]] SeriesThresholds find(const Settings& settings, const SeriesPasses& passes,
                                        const RunControl& control);

    /// mask() and noise() only read voxels, so they can be called before any backend has started.
    [[nodiscard]] const std::shared_ptr<const Volume>& mask(const Settings& settings,
                                                            const ImageSeries& series);
    [[nodiscard]] NoiseEstimate noise(const Settings& settings, const ImageSeries& series, int channel,
                                      int time, const RunControl& control);

    /// As conversionFor().
    [[nodiscard]] Conversion conversion(const Settings& settings, const ImageSeries& series,
                                        const SeriesThresholds& thresholds, int time,
                                        const RunControl& control);

private:
    struct Bright {
        FieldParameters fields;
        float intensityThreshold;
        Thresholds thresholds;
    };

    [[nodiscard]] ChannelThresholds forChannel(const Settings& settings, const SeriesPasses& passes,
                                               int channel, const RunControl& control);

    void applyTargetRatio(const Settings& settings, const SeriesPasses& passes, SeriesThresholds& result,
                          const RunControl& control);

    std::filesystem::path m_maskPath;
    std::shared_ptr<const Volume> m_mask;
    /// By the series' own channel numbers, and time points.
    std::map<std::pair<int, int>, NoiseEstimate> m_noise;
    std::map<int, Bright> m_bright;
};

[[nodiscard]] Thresholds faintThresholds(float noise, float relativeError);

/// validate(), and throws SettingsError unless the settings suit the series too.
void validateFor(const Settings& settings, const ImageSeries& series);

} // namespace apr
