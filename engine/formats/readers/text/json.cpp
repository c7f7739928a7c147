#include "engine/formats/readers/text/json.h"

#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/read_failure.h"

#include <algorithm>
#include <array>

namespace apr::readers {
namespace {

const Json nothing;

/// Python writes these numbers although JSON has none, and Python writes most Zarr stores and shape
/// descriptions.
std::string withNonFiniteAsNull(std::string_view text) {
    constexpr std::array<std::string_view, 3> words{"NaN", "Infinity", "-Infinity"};
    std::string json;
    for (bool quoted = false; !text.empty();) {
        const auto word =
            quoted ? words.end()
                   : std::ranges::find_if(words, [&](auto each) { return text.starts_with(each); });
        const std::string_view token =
            word != words.end() ? *word : text.substr(0, text.front() == '\\' ? 2 : 1);
        quoted = quoted != (token == "\"");
        json += word != words.end() ? "null" : token;
        text.remove_prefix(token.size());
    }
    return json;
}

} // namespace

Json parseJson(std::string_view text, std::string_view what) {
    if (std::ssize(text) > limits::jsonBytes) {
        fail("its {} has {} MiB, and at most {} MiB of JSON are supported", what, text.size() >> 20,
             limits::jsonBytes >> 20);
    }
    const auto startsItem = [](char letter) { return letter == ',' || letter == '[' || letter == '{'; };
    if (std::ranges::count_if(text, startsItem) > limits::jsonItems) {
        fail("its {} has more than the {} items that are supported", what, limits::jsonItems);
    }
    const bool nonFinite =
        text.find("NaN") != std::string_view::npos || text.find("Infinity") != std::string_view::npos;
    Json value = nonFinite ? Json::parse(withNonFiniteAsNull(text), nullptr, false)
                           : Json::parse(text, nullptr, false);
    if (value.is_discarded()) {
        fail("its {} is not valid JSON", what);
    }
    return value;
}

const Json& member(const Json& object, std::string_view key) {
    const auto found = object.find(key);
    return found == object.end() ? nothing : *found;
}

const Json& element(const Json& array, std::size_t index) {
    return array.is_array() && index < array.size() ? array[index] : nothing;
}

std::string textOf(const Json& value) {
    return value.is_string() ? value.get<std::string>() : std::string();
}

std::optional<double> numberOf(const Json& value) {
    return value.is_number() ? std::optional(value.get<double>()) : std::nullopt;
}

std::vector<std::int64_t> integersOf(const Json& array, std::string_view what) {
    if (!array.is_array() || !std::ranges::all_of(array, &Json::is_number_integer)) {
        fail("its {} is not a list of integers", what);
    }
    return array.get<std::vector<std::int64_t>>();
}

} // namespace apr::readers
