#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace apr::readers {

/// Valid UTF-8 on one line, with no control characters, and cut to a length that can be shown.
[[nodiscard]] std::string plainText(std::string_view text);

[[nodiscard]] std::string lowerCase(std::string_view text);
[[nodiscard]] std::string upperCase(std::string_view text);
[[nodiscard]] std::string_view trimmed(std::string_view text);

/// The pieces between any of `separators`, without the empty ones.
[[nodiscard]] std::vector<std::string_view> splitText(std::string_view text, std::string_view separators);

/// Empty unless all of `text` is one finite number.
[[nodiscard]] std::optional<double> parseNumber(std::string_view text);
[[nodiscard]] std::optional<std::int64_t> parseInteger(std::string_view text);

/// "a, b, c and 7 more".
[[nodiscard]] std::string listSome(const std::vector<std::string>& names, std::size_t most = 10);

/// Lines of the form "key = value". It refers to the text, which must outlive it.
class KeyValues {
public:
    explicit KeyValues(std::string_view text);

    /// Empty if the key is absent.
    [[nodiscard]] std::string_view text(std::string_view key) const;
    [[nodiscard]] std::optional<double> number(std::string_view key) const { return parseNumber(text(key)); }
    /// `fallback` if the key is absent or not a positive integer.
    [[nodiscard]] std::int64_t count(std::string_view key, std::int64_t fallback = 1) const;

private:
    std::map<std::string_view, std::string_view> m_values;
};

} // namespace apr::readers
