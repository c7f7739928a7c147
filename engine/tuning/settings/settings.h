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
    /// Thresholds that follow the noise curve, and the guard.
    Faint,
    /// Li's threshold of the gradient and of the scale. It compresses more and can erase faint objects.
    Bright,
    /// The guard alone, with quantized values.
    Compact,
    /// The guard alone, at K = 0.
    Lossless
};

inline constexpr std::array allPresets{Preset::Faint, Preset::Bright, Preset::Compact, Preset::Lossless};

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
    /// K or `guardOff`; empty to leave it to guardFor().
    std::optional<float> guard;
    static constexpr float guardOff = std::numeric_limits<float>::infinity();

    /// Voxels per particle, reached by scaling every channel's gradient threshold, scale floor and K alike.
    std::optional<float> targetRatio;
    /// Q: values are rounded to steps of about Q times their noise.
    std::optional<float> quantize;

    /// What a preset's rule starts from.
    [[nodiscard]] static Settings defaultsOf(Preset preset);

    /// K for a channel; empty if its guard is off. Unless `guard` is set, it is off for `bright` and where
    /// both thresholds are set, so that LibAPR's parameters give LibAPR's particles.
    [[nodiscard]] std::optional<float> guardFor(int channel) const;
    /// The guard alone places the particles, so the thresholds and the parameters of the fields do nothing.
    [[nodiscard]] bool isGuardOnly() const { return preset == Preset::Compact || preset == Preset::Lossless; }
    [[nodiscard]] ThresholdOverrides overridesFor(int channel) const;
    [[nodiscard]] bool steers(int channel) const;
    bool operator==(const Settings&) const = default;
};

} // namespace apr
