#include "tests/engine/formats/readers/tiff_builder.h"

namespace apr::test {

Tag textTag(const std::string& text) {
    return {2, static_cast<std::uint32_t>(text.size() + 1), text + '\0'};
}

Tag longTag(std::uint32_t value) {
    return {4, 1, bytesOf(value)};
}

Tag fractionTag(std::uint32_t above, std::uint32_t below) {
    return {5, 1, bytesOf(above, below)};
}

std::string planeBytes(Place place, int rows, int columns) {
    std::string bytes;
    for (place.y = 0; place.y < rows; ++place.y) {
        for (place.x = 0; place.x < columns; ++place.x) {
            bytes += bytesOf(static_cast<std::uint16_t>(patternAt(place)));
        }
    }
    return bytes;
}

std::uint32_t TiffBuilder::append(const std::string& bytes) {
    m_bytes += bytes;
    return static_cast<std::uint32_t>(m_bytes.size() - bytes.size());
}

void TiffBuilder::addDirectory(std::uint32_t offset, Tags tags, int rows, int columns) {
    tags.insert({{256, longTag(columns)},
                 {257, longTag(rows)},
                 {258, longTag(16)},
                 {262, longTag(1)},
                 {273, longTag(offset)},
                 {278, longTag(rows)},
                 {279, longTag(2 * rows * columns)}});
    std::string directory = bytesOf(static_cast<std::uint16_t>(tags.size()));
    for (auto& [code, tag] : tags) {
        tag.bytes = tag.bytes.size() > 4 ? bytesOf(append(tag.bytes)) : tag.bytes;
        tag.bytes.resize(4);
        directory += bytesOf(code, tag.type, tag.count) + tag.bytes;
    }
    m_bytes.replace(m_lastLink, 4, bytesOf(append(directory)));
    m_lastLink = append(bytesOf(0));
}

void TiffBuilder::addPage(Place place, Tags tags, int rows, int columns) {
    addDirectory(append(planeBytes(place, rows, columns)), std::move(tags), rows, columns);
}

void TiffBuilder::closeLoop() {
    m_bytes.replace(m_lastLink, 4, m_bytes.substr(4, 4));
}

std::vector<Place> placesInOrder(const std::string& order, Place extent) {
    std::vector<Place> places(1);
    for (const char letter : order) {
        int Place::* axis = letter == 'T'   ? &Place::t
                            : letter == 'C' ? &Place::c
                            : letter == 'Z' ? &Place::z
                            : letter == 'Y' ? &Place::y
                                            : &Place::x;
        std::vector<Place> finer;
        for (Place place : places) {
            for (; place.*axis < extent.*axis; ++(place.*axis)) {
                finer.push_back(place);
            }
        }
        places = std::move(finer);
    }
    return places;
}

std::string tiffOf(const std::vector<Place>& places, const Tags& firstTags) {
    TiffBuilder tiff;
    for (const Place& place : places) {
        tiff.addPage(place, &place == places.data() ? firstTags : Tags());
    }
    return tiff.bytes();
}

} // namespace apr::test
