#include "engine/tuning/thresholds/bright_preset.h"

#include "engine/base/volume.h"
#include "engine/compute/pipeline/conversion.h"
#include "engine/tuning/thresholds/li_threshold.h"

namespace apr {
namespace {

constexpr Shape cropShape{128, 256, 1024};

std::vector<std::shared_ptr<const Volume>> volumesToScan(const ImageSeries& series, int channel) {
    std::vector<std::shared_ptr<const Volume>> volumes;
    for (const int time : sampledTimes(series)) {
        const auto& volume = series.channels[channel].timePoints[time];
        if (series.shape().count() <= quickPassVoxels) {
            volumes.push_back(volume);
            continue;
        }
        const RegionGrid grid(series.shape(), cropShape);
        for (const Box& crop : grid.spread(quickPassVoxels / grid.regionShape().count())) {
            volumes.push_back(cropVolume(volume, crop));
        }
    }
    return volumes;
}

} // namespace

Thresholds brightThresholds(const SeriesPasses& passes, int channel, const FieldParameters& fields,
                            float intensityThreshold, const RunControl& control) {
    const auto volumes = volumesToScan(passes.series, channel);
    FieldHistograms histograms;
    if (CachedCrop* held = passes.heldSeries(); held != nullptr && volumes.size() == 1) {
        const FieldStage& stage = held->fields(channel, fields, control);
        histograms.add(stage, stage.layout().cells, intensityThreshold, control);
    } else {
        for (std::size_t index = 0; index < volumes.size(); ++index) {
            scanFields(passes.backend, volumes[index], fields, passes.memoryBytes,
                       partOf(control, index, volumes.size()),
                       [&](const FieldStage& stage, const Box& cells) {
                           histograms.add(stage, cells, intensityThreshold, control);
                       });
        }
    }
    const float scale = hasConstantScale(passes.series.shape(), fields)
                            ? measureConstantScale(passes.backend, volumes.front(), fields,
                                                   passes.memoryBytes, {control.stop, {}})
                            : histograms.scale.liThreshold();
    return {.gradient = histograms.gradient.liThreshold(), .scaleFloor = std::max(scale, FLT_MIN)};
}

} // namespace apr
