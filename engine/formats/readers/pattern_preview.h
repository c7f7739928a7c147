#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace apr {

/// What the names alone make of a folder under a pattern.
struct PatternPreview {
    /// In order. The others are those of the first series, and are empty for an axis that the names lack.
    std::vector<std::string> series;
    std::vector<std::string> times;
    std::vector<std::string> channels;
    std::vector<std::string> planes;
    /// The image files that do not fit the pattern.
    std::vector<std::string> skipped;
};

/// `pattern` is as in SourceOptions. It opens no file. Throws InputError or SettingsError.
[[nodiscard]] PatternPreview previewPattern(const std::filesystem::path& folder, const std::string& pattern);

} // namespace apr
