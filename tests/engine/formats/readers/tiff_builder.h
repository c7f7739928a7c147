#pragma once

#include "tests/engine/formats/readers/reader_checks.h"

#include <cstring>
#include <map>

namespace apr::test {

/// The bytes of numbers, little-endian.
template <class... Numbers>
std::string bytesOf(Numbers... numbers) {
    std::string bytes;
    (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
    return bytes;
}

struct Tag {
    std::uint16_t type = 0;
    std::uint32_t count = 0;
    std::string bytes;
};
using Tags = std::map<std::uint16_t, Tag>;

Tag textTag(const std::string& text);
Tag longTag(std::uint32_t value);
Tag fractionTag(std::uint32_t above, std::uint32_t below);

inline constexpr int exampleRows = 6;
inline constexpr int exampleColumns = 9;

/// The pattern's uint16 plane at the t, c and z of `place`.
std::string planeBytes(Place place, int rows = exampleRows, int columns = exampleColumns);

/// Lays out a little-endian TIFF byte by byte, so that it can hold what libtiff would not write.
class TiffBuilder {
public:
    /// Returns the offset.
    std::uint32_t append(const std::string& bytes);
    /// A directory for uint16 data at `offset`. `tags` add to the usual ones, or replace them.
    void addDirectory(std::uint32_t offset, Tags tags = {}, int rows = exampleRows,
                      int columns = exampleColumns);
    /// A plane of the pattern, and its directory.
    void addPage(Place place, Tags tags = {}, int rows = exampleRows, int columns = exampleColumns);
    /// Makes the last directory lead back to the first.
    void closeLoop();

    [[nodiscard]] const std::string& bytes() const { return m_bytes; }

private:
    std::string m_bytes{"II*\0\0\0\0\0", 8};
    std::size_t m_lastLink = 4;
};

/// Every place of `extent`, with the letters of `order` from slowest to fastest.
std::vector<Place> placesInOrder(const std::string& order, Place extent);

/// A page for each place; the first has `firstTags`.
std::string tiffOf(const std::vector<Place>& places, const Tags& firstTags = {});

} // namespace apr::test
