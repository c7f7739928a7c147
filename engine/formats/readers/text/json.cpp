#include "engine/formats/readers/text/json.h"

#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/read_failure.h"

#include <json/reader.h>

#include <algorithm>
#include <cmath>
#include <memory>

namespace apr::readers {
namespace {

std::unique_ptr<::Json::CharReader> makeReader() {
    ::Json::CharReaderBuilder builder;
    builder["allowSpecialFloats"] = true;
    builder["failIfExtra"] = true;
    return std::unique_ptr<::Json::CharReader>(builder.newCharReader());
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
    // A stack may have a short text for each plane, which is parsed faster than a reader is made.
    thread_local const std::unique_ptr<::Json::CharReader> reader = makeReader();
    Json value;
    try {
        if (!reader->parse(text.data(), text.data() + text.size(), &value, nullptr)) {
            fail("its {} is not valid JSON", what);
        }
    } catch (const ::Json::Exception&) {
        fail("its {} is nested too deeply", what);
    }
    return value;
}

const Json& member(const Json& object, std::string_view key) {
    const Json* found = object.isObject() ? object.find(key.data(), key.data() + key.size()) : nullptr;
    return found != nullptr ? *found : Json::nullSingleton();
}

const Json& element(const Json& array, std::size_t index) {
    return array.isArray() && index < array.size() ? array[static_cast<Json::ArrayIndex>(index)]
                                                   : Json::nullSingleton();
}

std::string textOf(const Json& value) {
    return value.isString() ? value.asString() : std::string();
}

std::optional<double> numberOf(const Json& value) {
    return value.isNumeric() && std::isfinite(value.asDouble()) ? std::optional(value.asDouble())
                                                                : std::nullopt;
}

std::vector<std::int64_t> integersOf(const Json& array, std::string_view what) {
    if (!array.isArray() || !std::ranges::all_of(array, &Json::isInt64)) {
        fail("its {} is not a list of integers", what);
    }
    std::vector<std::int64_t> integers;
    std::ranges::transform(array, std::back_inserter(integers), &Json::asInt64);
    return integers;
}

} // namespace apr::readers
