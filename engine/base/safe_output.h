#pragma once

#include "engine/base/errors.h"
#include "engine/base/run_control.h"

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

namespace apr {

/// A file that appears under its name complete or not at all. Write to temporaryPath(), then commit();
/// otherwise the temporary file is removed. It takes no locks. Everything throws OutputError.
class SafeOutput {
public:
    /// Fails at once if `destination` cannot be written, or exists and `overwrite` is off.
    /// Clears stale temporary files from its folder, unless the caller of many has done so once.
    SafeOutput(std::filesystem::path destination, bool overwrite, bool clearStale = true);
    SafeOutput(const SafeOutput&) = delete;
    SafeOutput& operator=(const SafeOutput&) = delete;
    ~SafeOutput();

    [[nodiscard]] const std::filesystem::path& destination() const { return m_destination; }
    /// An empty hidden file beside the destination.
    [[nodiscard]] const std::filesystem::path& temporaryPath() const { return m_temporary; }

    /// Appends to what earlier calls wrote, for those who do not open temporaryPath() themselves.
    void write(std::span<const std::byte> bytes);

    /// Sends what has been written so far on its way to the disk, so that commit() has little to wait for.
    void startSyncing();

    /// Syncs the closed file and gives it its name. Without `overwrite` it never replaces a file, not even
    /// one that another process has made meanwhile. Throws Cancelled too.
    void commit(const RunControl& control = {});

private:
    void sync(const RunControl& control);
    void renameWithoutReplacing();

    std::filesystem::path m_destination;
    std::filesystem::path m_temporary;
    bool m_overwrite;
    int m_descriptor = -1;
    std::uint64_t m_syncStartedBytes = 0;
};

/// The message for a failed write. Without a `cause` it is the context for hdf5::explainFailure().
[[nodiscard]] inline Message cannotWrite(const std::filesystem::path& file, const std::string& cause = {}) {
    return {"it cannot be written" + (cause.empty() ? "" : ": " + cause), Remedy::None, file};
}

/// `error` is a value of errno.
[[noreturn]] void throwCannotWrite(const std::filesystem::path& destination, int error);

/// Writes a small file through SafeOutput.
void writeFileSafely(const std::filesystem::path& destination, std::string_view contents, bool overwrite);

} // namespace apr
