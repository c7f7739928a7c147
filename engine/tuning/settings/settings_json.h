#pragma once

#include "engine/tuning/settings/settings.h"

#include <nlohmann/json_fwd.hpp>

namespace apr {

/// The form that presets, .apr files and saved queues hold. Equal settings give equal JSON.
[[nodiscard]] nlohmann::json settingsToJson(const Settings& settings);

/// Missing keys keep their defaults.
/// Throws SettingsError that names an unknown key, a wrong type or a value out of range.
[[nodiscard]] Settings settingsFromJson(const nlohmann::json& json);

} // namespace apr
