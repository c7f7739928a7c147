#include "engine/tuning/settings/parameter_text.h"

#include "engine/base/errors.h"
#include "engine/base/text.h"

#include <fmt/ranges.h>

namespace apr {
namespace {

[[noreturn]] void refuse(const Parameter& entry, std::string_view text, std::string_view expected) {
    throw SettingsError(fmt::format("{} ({}) takes {}, not \"{}\"", entry.label, entry.key, expected, text));
}

template <class Number>
Number parseNumber(const Parameter& entry, std::string_view text) {
    const auto number = toNumber<Number>(text.substr(std::min(text.find_first_not_of(" +"), text.size())));
    if (!number) {
        refuse(entry, text,
               std::is_integral_v<Number> ? "channel numbers such as 0" : "a number such as 2.5");
    }
    return *number;
}

bool meansUnset(const Parameter& entry, std::string_view text) {
    return !entry.whenUnset.empty() && (text == entry.whenUnset || text == "auto");
}

ParameterValue parseValue(const Parameter& entry, std::string_view text) {
    if (meansUnset(entry, text)) {
        return {};
    }
    if (entry.canBeOff && text == "off") {
        return Settings::guardOff;
    }
    const std::vector<std::string_view> items = splitAt(text, ',');
    switch (entry.kind) {
    case ParameterKind::Flag:
        if (text != "true" && text != "false") {
            refuse(entry, text, "true or false");
        }
        return text == "true";
    case ParameterKind::Triple:
        if (items.size() != 3) {
            refuse(entry, text, "three numbers, Z,Y,X");
        }
        return std::array{parseNumber<float>(entry, items[0]), parseNumber<float>(entry, items[1]),
                          parseNumber<float>(entry, items[2])};
    case ParameterKind::Path:
        return std::filesystem::path(text);
    case ParameterKind::ChannelList: {
        std::vector<int> channels;
        for (const std::string_view item : items) {
            channels.push_back(parseNumber<int>(entry, item));
        }
        return channels;
    }
    default:
        return parseNumber<float>(entry, text);
    }
}

void setThresholds(Settings& settings, const Parameter& entry, std::string_view text) {
    for (const std::string_view item : splitAt(text, ',')) {
        const std::size_t equals = item.find('=');
        if (equals != std::string_view::npos) {
            setParameter(settings, entry.id, parseValue(entry, item.substr(equals + 1)),
                         parseNumber<int>(entry, item.substr(0, equals)));
        } else if (item.data() == text.data()) {
            // A value for all channels also replaces those that a preset gave to single ones.
            for (const auto& own : std::map(settings.channelThresholds)) {
                setParameter(settings, entry.id, {}, own.first);
            }
            setParameter(settings, entry.id, parseValue(entry, item));
        } else {
            refuse(entry, text, "a number such as 2.5, then any CHANNEL=NUMBER");
        }
    }
}

std::string valueText(const Parameter& entry, const ParameterValue& value) {
    if (entry.canBeOff && value == ParameterValue(Settings::guardOff)) {
        return "off";
    }
    return std::visit(
        [&]<class Value>(const Value& held) {
            if constexpr (std::is_same_v<Value, std::monostate>) {
                return std::string(entry.whenUnset);
            } else if constexpr (std::is_same_v<Value, std::filesystem::path>) {
                return held.string();
            } else if constexpr (std::is_arithmetic_v<Value>) {
                return fmt::to_string(held);
            } else {
                return fmt::to_string(fmt::join(held, ","));
            }
        },
        value);
}

} // namespace

void setParameterFromText(Settings& settings, ParameterId id, std::string_view text) {
    const Parameter& entry = parameter(id);
    if (entry.perChannel) {
        setThresholds(settings, entry, text);
    } else {
        setParameter(settings, id, parseValue(entry, text));
    }
}

std::string parameterText(const Settings& settings, ParameterId id) {
    const Parameter& entry = parameter(id);
    std::string text = valueText(entry, parameterValue(settings, id));
    for (const auto& own : settings.channelThresholds) {
        const ParameterValue value = ownParameterValue(settings, id, own.first);
        if (!std::holds_alternative<std::monostate>(value)) {
            text += fmt::format(",{}={}", own.first, valueText(entry, value));
        }
    }
    return text;
}

std::string_view argumentName(ParameterId id) {
    switch (parameter(id).kind) {
    case ParameterKind::Flag:
        return "";
    case ParameterKind::Triple:
        return "Z,Y,X";
    case ParameterKind::Path:
        return "FILE";
    case ParameterKind::ChannelList:
        return "LIST";
    default:
        return parameter(id).canBeOff ? "K|off" : parameter(id).perChannel ? "N[,CHANNEL=N]" : "N";
    }
}

std::vector<std::string> commandLineWords(const Settings& settings) {
    const Settings defaults = Settings::defaultsOf(settings.preset);
    std::vector<std::string> words;
    if (settings.preset != Settings().preset) {
        words = {"--preset", std::string(presetName(settings.preset))};
    }
    for (const Parameter& entry : parameterTable()) {
        std::string text = parameterText(settings, entry.id);
        if (text != parameterText(defaults, entry.id)) {
            words.emplace_back(entry.option);
            if (entry.kind != ParameterKind::Flag) {
                words.push_back(std::move(text));
            }
        }
    }
    return words;
}

} // namespace apr
