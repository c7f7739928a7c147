#pragma once

#include "engine/base/parameters.h"

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

namespace apr {

/// The rule for the thresholds that the user leaves automatic.
enum class Preset : std::uint8_t {
    /// Keeps whatever stands out from the noise of the darkest parts.
    Faint,
    /// Li's threshold of the gradient and of the scale. It compresses more and can erase faint objects.
    Bright
};

[[nodiscard]] std::string_view presetName(Preset preset);

/// Thresholds that the user has set. Each replaces only its own automatic value.
struct ThresholdOverrides {
    std::optional<float> intensity;
    std::optional<float> gradient;
    std::optional<float> scaleFloor;
    std::optional<float> scaleCutoff;

    bool operator==(const ThresholdOverrides&) const = default;
};

/// Everything that the user chooses about a conversion's result. Channels are the source's, counted from 0.
struct Settings {
    Preset preset = Preset::Faint;
    MethodParameters method;
    /// For every channel, unless `channelThresholds` has a value.
    ThresholdOverrides thresholds;
    std::map<int, ThresholdOverrides> channelThresholds;
    /// The channels that have a say in where the particles are; empty for all.
    std::vector<int> steeringChannels;
    /// Empty for none.
    std::filesystem::path mask;
    /// Voxels per particle, reached by scaling every channel's gradient threshold and scale floor alike.
    std::optional<float> targetRatio;
    /// The step of the lossy square-root coding of uint16 values.
    std::optional<float> quantize;

    [[nodiscard]] ThresholdOverrides overridesFor(int channel) const;
    [[nodiscard]] bool steers(int channel) const;
    bool operator==(const Settings&) const = default;
};

} // namespace apr
