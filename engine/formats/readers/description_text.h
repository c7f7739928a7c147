#pragma once

#include "engine/formats/readers/source_description.h"

namespace apr {

/// Labels with their values and where those came from, as plain text: what `apr info` and the window show.
/// The notes and the verbatim metadata are left out.
[[nodiscard]] std::vector<std::pair<std::string, std::string>> describe(const SourceDescription& description);

} // namespace apr
