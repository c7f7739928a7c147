#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

namespace apr::readers {

/// A regular file that many threads read by position. Failures are ReadFailure.
class InputFile {
public:
    explicit InputFile(const std::filesystem::path& path);
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;
    ~InputFile();

    /// When it was opened.
    [[nodiscard]] std::uint64_t size() const { return m_size; }
    [[nodiscard]] bool holds(std::uint64_t offset, std::uint64_t bytes) const {
        return offset <= m_size && bytes <= m_size - offset;
    }

    /// Fills all of `out`.
    void read(std::uint64_t offset, std::span<std::byte> out) const;
    /// Checks `bytes` against the file and the limit on metadata before it allocates.
    [[nodiscard]] std::string text(std::uint64_t offset, std::uint64_t bytes) const;
    /// Up to `bytes` from the start.
    [[nodiscard]] std::string head(std::uint64_t bytes) const { return text(0, std::min(bytes, m_size)); }
    [[nodiscard]] std::string wholeText() const { return text(0, m_size); }

private:
    int m_descriptor;
    std::uint64_t m_size = 0;
};

} // namespace apr::readers
