#include "engine/formats/readers/tiff/tiff_directory.h"

#include "engine/formats/readers/array/byte_order.h"

#include <tiffio.h>

namespace apr::readers {
namespace {

using namespace std::string_view_literals;

std::uint64_t widthOf(int type) {
    return type <= TIFF_IFD8 ? TIFFDataWidth(static_cast<TIFFDataType>(type)) : 0;
}

std::uint64_t unsignedAt(std::string_view bytes, std::size_t offset, std::size_t width, std::endian order) {
    switch (width) {
    case 1:
        return numberAt<std::uint8_t>(bytes, offset);
    case 2:
        return numberAt<std::uint16_t>(bytes, offset, order);
    case 4:
        return numberAt<std::uint32_t>(bytes, offset, order);
    default:
        return numberAt<std::uint64_t>(bytes, offset, order);
    }
}

} // namespace

bool isTiffSignature(std::string_view head) {
    head = head.substr(0, 4);
    return head == "II*\0"sv || head == "MM\0*"sv || head == "II+\0"sv || head == "MM\0+"sv;
}

TiffStream::TiffStream(const std::filesystem::path& path) : file(path) {
    const std::string head = file.head(16);
    if (!isTiffSignature(head)) {
        throw ReadFailure(head.empty() ? "the file is empty" : "it is not a TIFF file");
    }
    order = head[0] == 'M' ? std::endian::big : std::endian::little;
    big = numberAt<std::uint16_t>(head, 2, order) == TIFF_VERSION_BIG;
    const std::size_t width = big ? 8 : 4;
    if (head.size() < 2 * width) {
        fail("the file is truncated: it ends within its header");
    }
    firstDirectory = unsignedAt(head, width, width, order);
}

TiffDirectory::TiffDirectory(const TiffStream& stream, std::uint64_t offset)
    : m_stream(&stream), m_offset(offset) {
    constexpr std::uint64_t usualBytes = 512;
    constexpr std::uint64_t mostEntries = 4096;
    const std::size_t word = stream.big ? 8 : 4;
    const std::size_t countBytes = stream.big ? 8 : 2;
    const std::size_t entryBytes = 4 + 2 * word;
    const std::uint64_t left = stream.file.size() - std::min(offset, stream.file.size());
    m_near = stream.file.text(offset, std::clamp<std::uint64_t>(left, countBytes, usualBytes));
    const auto at = [&](std::size_t position, std::size_t width) {
        return unsignedAt(m_near, position, width, stream.order);
    };
    const std::uint64_t count = at(0, countBytes);
    if (count == 0 || count > mostEntries) {
        fail("the file is damaged: a page's directory has {} entries", count);
    }
    const std::size_t end = countBytes + count * entryBytes;
    if (end + word > m_near.size()) {
        m_near = stream.file.text(offset, end + word);
    }
    m_entries.reserve(count);
    for (std::size_t position = countBytes; position < end; position += entryBytes) {
        Entry entry{static_cast<std::uint16_t>(at(position, 2)),
                    static_cast<std::uint16_t>(at(position + 2, 2)), at(position + 4, word),
                    offset + position + 4 + word};
        if (const std::uint64_t width = widthOf(entry.type); width > 0 && entry.count > 0) {
            // No file is this long, and the cap keeps sizes in bytes from overflowing.
            entry.count = std::min(entry.count, std::uint64_t{1} << 56);
            entry.offset = entry.count * width > word ? at(position + 4 + word, word) : entry.offset;
            m_entries.push_back(entry);
        }
    }
    m_next = at(end, word);
}

const TiffDirectory::Entry* TiffDirectory::find(int tag) const {
    const auto found = std::ranges::find(m_entries, tag, &Entry::tag);
    return found == m_entries.end() ? nullptr : &*found;
}

bool TiffDirectory::isCutOff(int tag) const {
    const Entry* entry = find(tag);
    return entry != nullptr && !m_stream->file.holds(entry->offset, entry->count * widthOf(entry->type));
}

std::uint64_t TiffDirectory::integer(int tag, std::uint64_t fallback) const {
    const Entry* entry = find(tag);
    if (entry == nullptr) {
        return fallback;
    }
    const std::uint64_t width = widthOf(entry->type);
    return unsignedAt(bytesAt(entry->offset, width), 0, width, m_stream->order);
}

std::vector<std::uint64_t> TiffDirectory::integers(int tag, std::uint64_t first, std::uint64_t count) const {
    const Entry* entry = find(tag);
    if (entry == nullptr || first > entry->count || count > entry->count - first) {
        fail("the file is damaged: tag {} lacks values that the page's size calls for", tag);
    }
    const std::uint64_t width = widthOf(entry->type);
    const std::string raw = bytesAt(entry->offset + first * width, count * width);
    std::vector<std::uint64_t> values(count);
    for (std::size_t i = 0; i < count; ++i) {
        values[i] = unsignedAt(raw, i * width, width, m_stream->order);
    }
    return values;
}

std::optional<double> TiffDirectory::rational(int tag) const {
    const Entry* entry = find(tag);
    if (entry == nullptr || entry->type != TIFF_RATIONAL || isCutOff(tag)) {
        return std::nullopt;
    }
    const std::string raw = bytesAt(entry->offset, 8);
    const double above = numberAt<std::uint32_t>(raw, 0, m_stream->order);
    const double below = numberAt<std::uint32_t>(raw, 4, m_stream->order);
    return above > 0 && below > 0 ? std::optional(above / below) : std::nullopt;
}

std::string TiffDirectory::bytes(int tag) const {
    const Entry* entry = find(tag);
    return entry == nullptr ? std::string() : bytesAt(entry->offset, entry->count * widthOf(entry->type));
}

std::string TiffDirectory::text(int tag) const {
    std::string text = isCutOff(tag) ? std::string() : bytes(tag);
    text.erase(text.find_last_not_of('\0') + 1);
    return text;
}

std::string TiffDirectory::bytesAt(std::uint64_t offset, std::uint64_t count) const {
    if (offset >= m_offset && offset - m_offset <= m_near.size() &&
        count <= m_near.size() - (offset - m_offset)) {
        return m_near.substr(offset - m_offset, count);
    }
    return m_stream->file.text(offset, count);
}

} // namespace apr::readers
