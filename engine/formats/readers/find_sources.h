#pragma once

#include "engine/base/run_control.h"

#include <filesystem>
#include <vector>

namespace apr {

/// The stacks in a folder tree, in natural order, as paths for openSource(). A folder of planes, a Zarr store
/// and a set of files that form one image each count once. A file gives itself. Damaged and vendor files are
/// listed too, so that opening them tells the user what is wrong. Throws Cancelled.
[[nodiscard]] std::vector<std::filesystem::path> findSources(const std::filesystem::path& root,
                                                             const RunControl& control = {});

/// Orders numbers within names by value, so that 2 precedes 10.
[[nodiscard]] bool naturallyBefore(const std::filesystem::path& left, const std::filesystem::path& right);

} // namespace apr
