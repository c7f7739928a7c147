#pragma once

#include <json/value.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace apr::readers {

/// JsonCpp's, since it reads the NaN and Infinity that Python writes into Zarr stores and shape descriptions.
using Json = ::Json::Value;

/// Fails on text that is malformed or past the limits. `what` names it in the message.
[[nodiscard]] Json parseJson(std::string_view text, std::string_view what);

/// These give null, or nothing, where the item is absent or of another type, or no finite number.
[[nodiscard]] const Json& member(const Json& object, std::string_view key);
[[nodiscard]] const Json& element(const Json& array, std::size_t index);
[[nodiscard]] std::string textOf(const Json& value);
[[nodiscard]] std::optional<double> numberOf(const Json& value);

/// Fails unless it is a list of integers.
[[nodiscard]] std::vector<std::int64_t> integersOf(const Json& array, std::string_view what);

} // namespace apr::readers
