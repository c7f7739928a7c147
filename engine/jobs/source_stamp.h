#pragma once

#include "engine/formats/readers/image_source.h"

#include <span>

namespace apr {

/// A number that changes when one of the files gets another place, size or time of change, or vanishes.
/// A folder stands for every file below it, apart from hidden and .apr files. Never fails.
[[nodiscard]] std::uint64_t stampOf(std::span<const std::filesystem::path> files);

/// The state of a source's files when it was opened, to tell later whether what was read is still all of it.
class SourceStamp {
public:
    SourceStamp() = default;
    /// `options` are those that opened it.
    SourceStamp(const SourceDescription& source, SourceOptions options,
                const std::filesystem::path& mask = {});

    /// Of the source and of the mask.
    [[nodiscard]] const std::vector<std::filesystem::path>& files() const { return m_files; }
    [[nodiscard]] std::uint64_t value() const { return m_value; }
    [[nodiscard]] bool changed() const;
    /// Throws InputError.
    void throwIfChanged() const;

private:
    std::filesystem::path m_path;
    SourceOptions m_options;
    std::vector<std::filesystem::path> m_files;
    std::size_t m_sourceFiles = 0;
    std::uint64_t m_value = 0;
};

} // namespace apr
