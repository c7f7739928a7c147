#pragma once

#include "engine/base/platform/input_file.h"

#include <bit>
#include <optional>
#include <vector>

namespace apr::readers {

/// Whether a file that starts with `head` is a TIFF or BigTIFF.
[[nodiscard]] bool isTiffSignature(std::string_view head);

struct TiffStream {
    explicit TiffStream(const std::filesystem::path& path);

    InputFile file;
    std::endian order = std::endian::little;
    bool big = false;
    std::uint64_t firstDirectory = 0;
};

/// The tags of one page, read when they are asked for. libtiff loads every value of every directory, which is
/// slow for tens of thousands of pages and unbounded for a damaged one, and it misreads the miscounted tags
/// of MetaMorph and LSM. So it only decodes the pixels.
class TiffDirectory {
public:
    struct Entry {
        std::uint16_t tag;
        std::uint16_t type;
        std::uint64_t count;
        /// Where the values are in the file.
        std::uint64_t offset;
    };

    /// `stream` must outlive it.
    TiffDirectory(const TiffStream& stream, std::uint64_t offset);

    [[nodiscard]] const TiffStream& stream() const { return *m_stream; }
    [[nodiscard]] std::uint64_t offset() const { return m_offset; }
    /// 0 after the last.
    [[nodiscard]] std::uint64_t next() const { return m_next; }

    [[nodiscard]] const Entry* find(int tag) const;
    /// Whether the tag is there but the file ends before its values do.
    [[nodiscard]] bool isCutOff(int tag) const;
    /// The first value.
    [[nodiscard]] std::uint64_t integer(int tag, std::uint64_t fallback) const;
    /// Fails unless the tag has these values.
    [[nodiscard]] std::vector<std::uint64_t> integers(int tag, std::uint64_t first,
                                                      std::uint64_t count) const;
    /// Empty if it is absent or has a zero in it.
    [[nodiscard]] std::optional<double> rational(int tag) const;
    /// Empty if it is absent.
    [[nodiscard]] std::string bytes(int tag) const;
    /// Without the closing zeros. Empty if it is absent or cut off.
    [[nodiscard]] std::string text(int tag) const;

private:
    [[nodiscard]] std::string bytesAt(std::uint64_t offset, std::uint64_t count) const;

    const TiffStream* m_stream;
    std::uint64_t m_offset;
    std::uint64_t m_next = 0;
    /// The file from `m_offset`: the entries and the values that follow them closely.
    std::string m_near;
    std::vector<Entry> m_entries;
};

} // namespace apr::readers
