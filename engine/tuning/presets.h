#pragma once

#include "engine/tuning/settings/settings.h"

#include <string>

namespace apr {

struct NamedSettings {
    /// For a built-in preset, the word that --preset takes.
    std::string name;
    /// May be empty.
    std::string description;
    Settings settings;
};

/// The four rules of Preset, and a few named after specimens.
[[nodiscard]] std::vector<NamedSettings> builtInPresets();

/// Reads a preset's JSON file, or the settings that made an .apr file, ours or LibAPR's.
/// Throws InputError or SettingsError, which name the file.
[[nodiscard]] NamedSettings readPreset(const std::filesystem::path& file);

/// Replaces `file` once the new one is complete. Throws OutputError.
void writePreset(const std::filesystem::path& file, const NamedSettings& preset);

/// The argument of --preset: a built-in name, or a file for readPreset().
[[nodiscard]] Settings loadPreset(const std::string& nameOrFile);

} // namespace apr
