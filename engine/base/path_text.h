#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>

/// A file's name is any bytes, but JSON and Qt hold only Unicode. So each byte that is not part of valid
/// UTF-8 travels as the private character U+10FC00 plus its value.
namespace apr {

/// Valid UTF-8, which comes back unchanged if it already was.
[[nodiscard]] std::string escapeBytes(std::string_view bytes);
[[nodiscard]] std::string unescapeBytes(std::string_view text);

/// The same for every string in it.
void escapeStrings(nlohmann::json& json);
void unescapeStrings(nlohmann::json& json);

/// Writes each such byte as `spell` gives it.
[[nodiscard]] std::string spellStrayBytes(std::string_view bytes, std::string (*spell)(unsigned char));

/// With U+FFFD in place of such bytes, as release 1.0.0 recorded names.
[[nodiscard]] std::string withReplacementCharacters(const std::string& bytes);

/// One line of ASCII for other programs. Such a byte becomes \udc80 to \udcff, which Python opens as it is.
[[nodiscard]] std::string jsonLine(nlohmann::json json);

} // namespace apr
