#pragma once

#include "engine/base/run_control.h"
#include "engine/formats/readers/text/file_names.h"

namespace apr::readers {

/// The images among the files of one folder, in natural order. The folder itself stands for its numbered
/// planes.
[[nodiscard]] std::vector<std::filesystem::path>
sourcesIn(const std::filesystem::path& folder, const FolderListing& listing, const RunControl& control = {});

} // namespace apr::readers
