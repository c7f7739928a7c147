#include "engine/tuning/settings/settings.h"

#include <algorithm>

namespace apr {

std::string_view presetName(Preset preset) {
    return preset == Preset::Faint ? "faint" : "bright";
}

ThresholdOverrides Settings::overridesFor(int channel) const {
    const auto found = channelThresholds.find(channel);
    if (found == channelThresholds.end()) {
        return thresholds;
    }
    const auto pick = [&](std::optional<float> ThresholdOverrides::* threshold) {
        return found->second.*threshold ? found->second.*threshold : thresholds.*threshold;
    };
    return {pick(&ThresholdOverrides::intensity), pick(&ThresholdOverrides::gradient),
            pick(&ThresholdOverrides::scaleFloor), pick(&ThresholdOverrides::scaleCutoff)};
}

bool Settings::steers(int channel) const {
    return steeringChannels.empty() || std::ranges::count(steeringChannels, channel) > 0;
}

} // namespace apr
