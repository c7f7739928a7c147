#pragma once

#include "app/cli/advice.h"
#include "engine/formats/readers/image_source.h"

#include <nlohmann/json_fwd.hpp>

namespace apr::cli {

/// What `apr info --json` says without reading voxels.
[[nodiscard]] nlohmann::json imageToJson(const ImageSource& image, bool withMetadata, OptionSpelling spell);

} // namespace apr::cli
