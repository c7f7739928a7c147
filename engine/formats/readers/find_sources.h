#pragma once

#include "engine/base/run_control.h"
#include "engine/formats/readers/text/file_names.h"

namespace apr {

/// The stacks in a folder tree, in natural order, as paths for openSource(). A folder of planes, a Zarr store
/// and a set of files that form one image each count once. A file gives itself. Damaged and vendor files are
/// listed too, so that opening them tells the user what is wrong. With a `pattern`, as in SourceOptions, the
/// stacks are the folders from which it leads to a file. Throws Cancelled, or SettingsError for the pattern.
[[nodiscard]] std::vector<std::filesystem::path> findSources(const std::filesystem::path& root,
                                                             const RunControl& control = {},
                                                             const std::string& pattern = {});

/// The stacks among one folder's files, in natural order. The folder stands for its numbered planes.
[[nodiscard]] std::vector<std::filesystem::path> sourcesIn(const std::filesystem::path& folder,
                                                           const readers::FolderListing& listing,
                                                           const RunControl& control = {});

} // namespace apr
