#include "engine/formats/readers/text/plain_text.h"

#include "engine/base/text.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace apr::readers {
namespace {

/// Unlike std::tolower, this leaves the bytes of UTF-8 alone in every locale.
std::string withLettersMoved(std::string_view text, char from, char to) {
    std::string moved(text);
    for (char& letter : moved) {
        if (letter >= from && letter < from + 26) {
            letter = static_cast<char>(letter - from + to);
        }
    }
    return moved;
}

} // namespace

std::string plainText(std::string_view text) {
    constexpr std::size_t longest = 2000;
    std::string line(text.substr(0, longest));
    std::ranges::replace_if(line, [](unsigned char byte) { return byte < 0x20 || byte == 0x7F; }, ' ');
    const std::string quoted =
        nlohmann::json(line).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    return nlohmann::json::parse(quoted).get<std::string>();
}

std::string lowerCase(std::string_view text) {
    return withLettersMoved(text, 'A', 'a');
}

std::string upperCase(std::string_view text) {
    return withLettersMoved(text, 'a', 'A');
}

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view blanks(" \t\r\n\0", 5);
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(blanks)));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::vector<std::string_view> splitText(std::string_view text, std::string_view separators) {
    constexpr std::size_t mostPieces = 1'000'000;
    std::vector<std::string_view> pieces;
    std::size_t begin = text.find_first_not_of(separators);
    while (begin != std::string_view::npos && pieces.size() < mostPieces) {
        const std::size_t end = text.find_first_of(separators, begin);
        pieces.push_back(text.substr(begin, end - begin));
        begin = text.find_first_not_of(separators, end);
    }
    return pieces;
}

std::optional<double> parseNumber(std::string_view text) {
    const auto value = toNumber<double>(trimmed(text));
    return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<std::int64_t> parseInteger(std::string_view text) {
    return toNumber<std::int64_t>(trimmed(text));
}

std::string listSome(const std::vector<std::string>& names, std::size_t most) {
    const auto shown = static_cast<std::ptrdiff_t>(std::min(most, names.size()));
    const std::string list = fmt::to_string(fmt::join(names.begin(), names.begin() + shown, ", "));
    return names.size() > most ? fmt::format("{} and {} more", list, names.size() - most) : list;
}

KeyValues::KeyValues(std::string_view text) {
    // ScanImage's settings, the longest such text, have some 30 kB.
    constexpr std::size_t longest = 1 << 20;
    for (const std::string_view line : splitText(text.substr(0, longest), "\r\n")) {
        if (const std::size_t equals = line.find('='); equals != std::string_view::npos) {
            m_values.emplace(trimmed(line.substr(0, equals)), trimmed(line.substr(equals + 1)));
        }
    }
}

std::string_view KeyValues::text(std::string_view key) const {
    const auto found = m_values.find(key);
    return found == m_values.end() ? std::string_view() : found->second;
}

std::int64_t KeyValues::count(std::string_view key, std::int64_t fallback) const {
    const auto value = parseInteger(text(key));
    return value > 0 ? *value : fallback;
}

} // namespace apr::readers
