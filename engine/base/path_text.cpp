#include "engine/base/path_text.h"

#include <nlohmann/json.hpp>

namespace apr {
namespace {

using Json = nlohmann::json;

/// In UTF-8, U+10FC80 to U+10FCFF are this, 0xB2 or 0xB3, and a byte with the lowest six bits.
constexpr std::string_view escapeStart = "\xF4\x8F";

/// The bytes of the character that `text` begins with; 0 if that is not valid UTF-8.
std::size_t characterBytes(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text.front());
    if (lead < 0x80) {
        return 1;
    }
    const std::string character(text.substr(0, lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4));
    return withReplacementCharacters(character) == character ? character.size() : 0;
}

void changeStrings(Json& json, std::string (&change)(std::string_view)) {
    if (json.is_string()) {
        json = change(json.get_ref<const std::string&>());
    } else if (json.is_structured()) {
        for (Json& member : json) {
            changeStrings(member, change);
        }
    }
}

} // namespace

std::string spellStrayBytes(std::string_view bytes, std::string (*spell)(unsigned char)) {
    std::string text;
    while (!bytes.empty()) {
        const std::size_t length = characterBytes(bytes);
        text += length > 0 ? std::string(bytes.substr(0, length)) : spell(bytes.front());
        bytes.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return text;
}

std::string escapeBytes(std::string_view bytes) {
    return spellStrayBytes(bytes, [](unsigned char byte) {
        return std::string(escapeStart) + static_cast<char>(0xB0 | byte >> 6) +
               static_cast<char>(0x80 | (byte & 0x3F));
    });
}

std::string unescapeBytes(std::string_view text) {
    std::string bytes;
    while (!text.empty()) {
        const bool isEscape =
            text.size() >= 4 && text.starts_with(escapeStart) && (text[2] == '\xB2' || text[2] == '\xB3');
        bytes += isEscape ? static_cast<char>((text[2] & 3) << 6 | (text[3] & 0x3F)) : text.front();
        text.remove_prefix(isEscape ? 4 : 1);
    }
    return bytes;
}

void escapeStrings(Json& json) {
    changeStrings(json, escapeBytes);
}

void unescapeStrings(Json& json) {
    changeStrings(json, unescapeBytes);
}

std::string withReplacementCharacters(const std::string& bytes) {
    return Json::parse(Json(bytes).dump(-1, ' ', false, Json::error_handler_t::replace)).get<std::string>();
}

std::string jsonLine(Json json) {
    escapeStrings(json);
    std::string line = json.dump(-1, ' ', true, Json::error_handler_t::replace);
    // The private characters come out as pairs of surrogates, of which the second is Python's escape.
    constexpr std::string_view pairStart = R"(\udbff\udc)";
    for (std::size_t at = line.find(pairStart); at != std::string::npos; at = line.find(pairStart, at)) {
        line.erase(at, pairStart.rfind('\\'));
    }
    return line;
}

} // namespace apr
