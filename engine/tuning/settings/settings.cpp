#include "engine/tuning/settings/settings.h"

#include <algorithm>

namespace apr {

std::string_view presetName(Preset preset) {
    constexpr std::array<std::string_view, allPresets.size()> names{"faint", "bright", "compact", "lossless"};
    return names[static_cast<std::size_t>(preset)];
}

Settings Settings::defaultsOf(Preset preset) {
    Settings settings;
    settings.preset = preset;
    settings.quantize = preset == Preset::Compact ? std::optional(1.0F) : std::nullopt;
    return settings;
}

std::optional<float> Settings::guardFor(int channel) const {
    if (guard) {
        return *guard == guardOff ? std::nullopt : guard;
    }
    const ThresholdOverrides set = overridesFor(channel);
    if (preset == Preset::Bright || (preset == Preset::Faint && set.gradient && set.scaleFloor)) {
        return std::nullopt;
    }
    return preset == Preset::Lossless ? 0 : defaultGuard;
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
