#pragma once

#include "engine/base/run_control.h"
#include "engine/formats/readers/source_description.h"

#include <span>

namespace apr::gui {

// These read the disk, so they are for worker threads.

/// If `plane` is one file of a folder of planes, the number of files in that stack; otherwise 0.
[[nodiscard]] std::size_t filesInFolderOf(const SourceDescription& plane);

/// Whether they are .apr files, or folders of those, so that there is nothing to convert.
[[nodiscard]] bool areAllResults(std::span<const std::filesystem::path> paths);

/// The one stack that these files or folders make up; empty if they are several, and so a batch.
[[nodiscard]] std::optional<std::filesystem::path> soleStackIn(std::span<const std::filesystem::path> paths,
                                                               const RunControl& control);

} // namespace apr::gui
