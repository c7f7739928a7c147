#pragma once

#include "engine/formats/readers/source_description.h"

#include <nlohmann/json_fwd.hpp>

namespace apr {

/// The facts of a source for `apr info --json` and for the .apr file: format, shape_tczyx, axes, dtype,
/// voxel_size_um, channel_names, channel_colours, time_interval_s, stage_position_um, series and their
/// origins. The verbatim metadata, the list of files and the notes are left out.
[[nodiscard]] nlohmann::json descriptionToJson(const SourceDescription& description);

} // namespace apr
