#pragma once

#include "engine/base/errors.h"

#include <span>

namespace apr {

/// Why a source cannot be read, as a clause. Whoever knows the user's path for it makes this an InputError.
class ReadFailure : public std::runtime_error {
public:
    explicit ReadFailure(const std::string& cause, Remedy remedy = Remedy::None)
        : std::runtime_error(cause), m_remedy(remedy) {}

    [[nodiscard]] Remedy remedy() const { return m_remedy; }

private:
    Remedy m_remedy;
};

/// A regular file that many threads read by position. Failures are ReadFailure.
class InputFile {
public:
    static constexpr std::int64_t mostTextBytes = 48 << 20;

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
    /// Has the system start to read these bytes into its cache. Any outside the file are ignored.
    void prefetch(std::uint64_t offset, std::uint64_t bytes) const;
    /// Checks `bytes` against the file and mostTextBytes before it allocates.
    [[nodiscard]] std::string text(std::uint64_t offset, std::uint64_t bytes) const;
    /// Up to `bytes` from the start.
    [[nodiscard]] std::string head(std::uint64_t bytes) const { return text(0, std::min(bytes, m_size)); }
    [[nodiscard]] std::string wholeText() const { return text(0, m_size); }

private:
    int m_descriptor;
    std::uint64_t m_size = 0;
};

/// By all threads of this process so far, without what came from the system's cache.
[[nodiscard]] std::uint64_t bytesReadFromDisks();

} // namespace apr
