#include "engine/jobs/source_stamp.h"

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

SourceStamp::SourceStamp(const SourceDescription& source, SourceOptions options, const fs::path& mask)
    : m_path(source.path),
      m_options(std::move(options)),
      m_files(source.files),
      m_sourceFiles(m_files.size()) {
    if (!mask.empty()) {
        m_files.push_back(sourceLocation(mask));
    }
    m_value = stampOf(m_files);
}

bool SourceStamp::changed() const {
    if (stampOf(m_files) != m_value) {
        return true;
    }
    // A folder of planes grows by files that have no part in the stamp. That of a Zarr store covers its
    // folder.
    std::error_code ignored;
    try {
        return m_sourceFiles > 0 && fs::is_directory(m_path, ignored) &&
               !fs::equivalent(m_path, m_files.front(), ignored) &&
               !std::ranges::equal(openSource(m_path, m_options)->description().files,
                                   std::span(m_files).first(m_sourceFiles));
    } catch (const Error&) {
        return true;
    }
}

void SourceStamp::throwIfChanged() const {
    if (changed()) {
        throw InputError(m_path, "it changed or vanished while it was being read");
    }
}

} // namespace apr
