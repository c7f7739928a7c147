#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string_view>

namespace apr::readers {

using Json = nlohmann::json;

/// Fails on text that is malformed or past the limits. `what` names it in the message.
[[nodiscard]] Json parseJson(std::string_view text, std::string_view what);

/// These give null, or nothing, where the item is absent or of another type.
[[nodiscard]] const Json& member(const Json& object, std::string_view key);
[[nodiscard]] const Json& element(const Json& array, std::size_t index);
[[nodiscard]] std::string textOf(const Json& value);
[[nodiscard]] std::optional<double> numberOf(const Json& value);

/// Fails unless it is a list of integers.
[[nodiscard]] std::vector<std::int64_t> integersOf(const Json& array, std::string_view what);

} // namespace apr::readers
