#pragma once

#include <filesystem>
#include <string>

namespace apr {

/// A new hidden file name that tells which process on which machine owns the file.
[[nodiscard]] std::string temporaryFileName();

/// Removes the temporary files of processes that have ended. Whether a process on another machine still
/// runs cannot be known, so its files go after a day without change. Never fails.
void removeStaleTemporaries(const std::filesystem::path& folder);

} // namespace apr
