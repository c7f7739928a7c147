#include "python/bindings/keywords.h"

#include "engine/base/errors.h"

#include <fmt/format.h>
#include <nanobind/stl/string.h>

#include <algorithm>

namespace apr::python {
namespace {

namespace nb = nanobind;

/// Empty for a positional argument.
std::string keywordOf(std::string_view names) {
    const std::size_t dashes = names.find("--");
    std::string keyword(dashes == std::string_view::npos ? "" : names.substr(dashes + 2));
    std::ranges::replace(keyword, '-', '_');
    return keyword;
}

void setText(const cli::Option& option, const std::string& text) {
    if (const auto* parse = std::get_if<cli::Option::Parser>(&option.target)) {
        (*parse)(text);
    } else if (const auto* path = std::get_if<std::filesystem::path*>(&option.target)) {
        **path = text;
    } else {
        *std::get<std::string*>(option.target) = text;
    }
}

void setOption(const cli::Option& option, const std::string& keyword, nb::handle value) {
    const auto* flag = std::get_if<bool*>(&option.target);
    if ((flag != nullptr) != nb::isinstance<nb::bool_>(value)) {
        throw nb::type_error((flag != nullptr
                                  ? keyword + " takes True or False"
                                  : fmt::format("{} takes {}, not True or False", keyword, option.valueName))
                                 .c_str());
    }
    if (flag != nullptr) {
        **flag = nb::cast<bool>(value);
        return;
    }
    const auto bytes = nb::cast<nb::bytes>(value);
    const std::string text(bytes.c_str(), bytes.size());
    try {
        // To the command line it would mean the default, such as a verification without a source.
        if (text.empty() || text.find('\0') != std::string::npos) {
            throw SettingsError("it is empty or holds a null character");
        }
        setText(option, text);
    } catch (const SettingsError& error) {
        throw SettingsError(keyword + ": " + error.what());
    }
}

} // namespace

void setOptions(std::span<const cli::Option> options, const nb::dict& keywords) {
    for (const auto& [key, value] : keywords) {
        const auto keyword = nb::cast<std::string>(key);
        const auto option = std::ranges::find_if(
            options, [&](const cli::Option& each) { return keywordOf(each.names) == keyword; });
        if (keyword.empty() || option == options.end()) {
            throw nb::type_error(fmt::format("unexpected keyword argument '{}'", keyword).c_str());
        }
        if (!value.is_none()) {
            setOption(*option, keyword, value);
        }
    }
}

nb::list describeOptions(std::span<const cli::Option> options) {
    nb::list rows;
    for (const cli::Option& option : options) {
        if (const std::string keyword = keywordOf(option.names); !keyword.empty()) {
            rows.append(nb::make_tuple(keyword, option.valueName, option.help));
        }
    }
    return rows;
}

std::string asKeyword(std::string_view option, const std::optional<std::string>& value) {
    return keywordOf(option) + (!value ? "=True" : value->empty() ? "=…" : fmt::format("={:?}", *value));
}

} // namespace apr::python
