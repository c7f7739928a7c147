#pragma once

#include "engine/formats/apr/apr_file.h"

#include <nlohmann/json_fwd.hpp>

namespace apr {

/// A label and its value, as plain text.
using SummaryLine = std::pair<std::string, std::string>;

/// What `apr info` and the window say about an .apr file beyond its SourceDescription.
[[nodiscard]] std::vector<SummaryLine> aprSummary(const AprImage& file);
/// The same facts, and the settings, as JSON.
[[nodiscard]] nlohmann::json aprSummaryToJson(const AprImage& file);

} // namespace apr
