#pragma once

#include "engine/tuning/settings/parameter_table.h"

namespace apr {

/// Sets a parameter from an option's argument: "0.2", "3,1,1", "0,2", "true", a path, or "auto" or "none" for
/// the default. A threshold also takes values per channel: "5,1=8" is 8 for channel 1 and 5 for the others.
/// Throws SettingsError, which names the option.
void setParameterFromText(Settings& settings, ParameterId id, std::string_view text);

/// The inverse of setParameterFromText(); for `Settings{}`, the default to show in help.
[[nodiscard]] std::string parameterText(const Settings& settings, ParameterId id);

/// The placeholder for an option's argument in help, such as "Z,Y,X"; empty for a flag.
[[nodiscard]] std::string_view argumentName(ParameterId id);

/// The words, unquoted, that give `apr convert` these settings. Defaults are left out.
[[nodiscard]] std::vector<std::string> commandLineWords(const Settings& settings);

} // namespace apr
