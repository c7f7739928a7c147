#pragma once

#include "engine/base/geometry.h"

#include <charconv>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// Lists of channels or time points. `what` is "channel" or "time point".

namespace apr {

/// With the empty parts.
[[nodiscard]] inline std::vector<std::string_view> splitAt(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (const auto part : std::views::split(text, separator)) {
        parts.emplace_back(part.begin(), part.end());
    }
    return parts.empty() ? std::vector{text} : parts;
}

/// Empty unless all of `text` is one number.
template <class Number>
[[nodiscard]] std::optional<Number> toNumber(std::string_view text) {
    Number value{};
    const char* end = text.data() + text.size();
    const auto result = std::from_chars(std::to_address(text.begin()), end, value);
    return result.ec == std::errc{} && result.ptr == end ? std::optional(value) : std::nullopt;
}

/// "Z × Y × X".
[[nodiscard]] inline std::string shapeText(Shape shape) {
    return std::to_string(shape.z) + " × " + std::to_string(shape.y) + " × " + std::to_string(shape.x);
}

/// `chosen`, or all `count` indices if it is empty. Throws a SettingsError that names `owner` for an index
/// that is out of range or stands twice.
[[nodiscard]] std::vector<int> chosenOrAll(std::vector<int> chosen, int count, std::string_view what,
                                           std::string_view owner);

/// Such as "0,2,5-7", as the command line takes them.
[[nodiscard]] std::string indexListText(std::span<const int> indices);

} // namespace apr
