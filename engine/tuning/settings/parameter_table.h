#pragma once

#include "engine/tuning/settings/settings.h"

#include <span>
#include <string>
#include <variant>

namespace apr {

enum class ParameterId : std::uint8_t {
    Guard,
    RelativeError,
    Smoothing,
    GradientThreshold,
    ScaleFloor,
    IntensityThreshold,
    ScaleCutoff,
    Window,
    Spacing,
    SplitBoundary,
    ConstantScale,
    Mask,
    SteeringChannels,
    TargetRatio,
    Quantize
};

enum class ParameterKind : std::uint8_t { Number, Integer, Flag, Triple, Path, ChannelList };

/// Unset, or by kind: a Number or Integer, a Flag, a Triple (z, y, x), a Path, a ChannelList.
using ParameterValue =
    std::variant<std::monostate, float, bool, std::array<float, 3>, std::filesystem::path, std::vector<int>>;

/// One row of the table that feeds the command line, the controls, JSON and validation. Text is UTF-8.
struct Parameter {
    ParameterId id;
    ParameterKind kind;
    /// In JSON: "relative_error".
    std::string_view key;
    /// "--relative-error".
    std::string_view option;
    /// In plain words.
    std::string_view label;
    /// The paper's; may be empty.
    std::string_view symbol = {};
    /// May be empty.
    std::string_view unit = {};
    /// The allowed numbers, both ends included. Thresholds get a slider's range from their histograms.
    float minimum = 0;
    float maximum = 0;
    /// What no value means, such as "automatic" or "none"; empty if there always is a value.
    std::string_view whenUnset = {};
    /// It also takes Settings::guardOff, which text and JSON spell "off".
    bool canBeOff = false;
    bool logarithmic = false;
    bool perChannel = false;
    bool expert = false;
    /// What it does, and which way to move it.
    std::string_view help;
};

/// In the order in which to show them.
[[nodiscard]] std::span<const Parameter> parameterTable();
[[nodiscard]] const Parameter& parameter(ParameterId id);

/// With a `channel`, a per-channel parameter gives that channel's own value, or else the common one.
/// The default is the value in `Settings{}`.
[[nodiscard]] ParameterValue parameterValue(const Settings& settings, ParameterId id,
                                            std::optional<int> channel = {});

/// Unset unless `channel` has a value of its own.
[[nodiscard]] ParameterValue ownParameterValue(const Settings& settings, ParameterId id, int channel);

/// Sets the common value, or the `channel`'s own. std::monostate puts the default back.
/// Throws SettingsError, which names the parameter and its range, and then changes nothing.
void setParameter(Settings& settings, ParameterId id, const ParameterValue& value,
                  std::optional<int> channel = {});

/// Throws SettingsError for the first value that is out of range.
void validate(const Settings& settings);

} // namespace apr
