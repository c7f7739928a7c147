#include "engine/jobs/file_stamp.h"

#include "engine/base/checksum.h"
#include "engine/formats/apr/apr_file.h"

#include <fmt/format.h>

namespace apr {
namespace {

namespace fs = std::filesystem;

std::uint64_t stampOfFile(const fs::path& file) {
    std::error_code missing;
    const std::string facts = fmt::format("{} {} {}", file.string(), fs::file_size(file, missing),
                                          fs::last_write_time(file, missing).time_since_epoch().count());
    return checksumOf(std::as_bytes(std::span(facts)));
}

/// A sum, because the order of a folder's entries is not fixed.
std::uint64_t stampOfFolder(const fs::path& folder) {
    std::uint64_t stamp = 0;
    std::error_code error;
    for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
        std::error_code missing;
        const fs::path& path = entry->path();
        if (!entry->is_directory(missing) && !path.filename().string().starts_with('.') && !isAprFile(path)) {
            stamp += stampOfFile(path);
        }
    }
    return stamp;
}

} // namespace

std::uint64_t stampOf(std::span<const fs::path> files) {
    std::uint64_t stamp = 0;
    fs::path folder;
    fs::path realFolder;
    for (const fs::path& file : files) {
        std::error_code missing;
        if (fs::is_directory(file, missing)) {
            stamp += stampOfFolder(fs::canonical(file, missing));
            continue;
        }
        // Thousands of planes share a folder, which is resolved once.
        if (realFolder.empty() || file.parent_path() != folder) {
            folder = file.parent_path();
            realFolder = fs::canonical(folder.empty() ? "." : folder, missing);
        }
        stamp += stampOfFile(realFolder / file.filename());
    }
    return stamp;
}

} // namespace apr
