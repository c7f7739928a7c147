#pragma once

#include "engine/base/run_control.h"

#include <filesystem>
#include <span>

namespace apr {

/// A folder of files that appears under its name complete or not at all, as a SafeOutput does. Without
/// commit(), all that was written is removed. Everything throws OutputError.
class SafeFolder {
public:
    /// Fails at once if `destination` cannot be written, is a file, or exists and `overwrite` is off.
    SafeFolder(std::filesystem::path destination, bool overwrite);
    SafeFolder(const SafeFolder&) = delete;
    SafeFolder& operator=(const SafeFolder&) = delete;
    ~SafeFolder();

    /// Adds a file, and the subfolders that `name` has. Many threads may call at once.
    void write(const std::filesystem::path& name, std::span<const std::byte> bytes) const;

    /// Syncs the files and gives the folder its name. With `overwrite`, it deletes the folder that had the
    /// name, with all that is in it. Throws Cancelled too.
    void commit(const RunControl& control = {});

private:
    void sync(const RunControl& control) const;
    void replaceDestination();

    std::filesystem::path m_destination;
    std::filesystem::path m_temporary;
    bool m_overwrite;
    int m_descriptor = -1;
};

} // namespace apr
