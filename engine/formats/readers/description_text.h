#pragma once

#include "engine/formats/readers/source_description.h"

#include <nlohmann/json_fwd.hpp>

namespace apr {

/// Labels with their values and where those came from, as plain text: what `apr info` and the window show.
/// The notes and the verbatim metadata are left out.
[[nodiscard]] std::vector<std::pair<std::string, std::string>> describe(const SourceDescription& description);

/// The facts of a source for `apr info` and for the .apr file: format, shape_tczyx, axes, dtype,
/// voxel_size_um, channel_names, channel_colours, channel_display_ranges, time_interval_s, stage_position_um,
/// series and their origins. The verbatim metadata, the list of files and the notes are left out.
[[nodiscard]] nlohmann::json descriptionToJson(const SourceDescription& description);

/// [low, high], or null.
[[nodiscard]] nlohmann::json displayRangeToJson(const std::optional<DisplayRange>& range);

} // namespace apr
