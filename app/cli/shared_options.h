#pragma once

#include "app/cli/command.h"
#include "engine/formats/readers/image_source.h"

namespace apr::cli {

/// --series, --axes, --voxel-size, --accept-partial and --sparse.
[[nodiscard]] std::vector<Option> sourceOptions(SourceOptions& target);

/// An option such as --channels 0,2,5-7. `target` stays empty if it is not given.
[[nodiscard]] Option indexListOption(std::string names, std::string help, std::vector<int>& target);

/// --series with a list or "all", which leaves `target` set but empty.
[[nodiscard]] Option seriesListOption(std::optional<std::vector<int>>& target);

/// Appends `more`, under `group` in the help.
void addOptions(Command& command, const std::string& group, std::vector<Option> more);

} // namespace apr::cli
