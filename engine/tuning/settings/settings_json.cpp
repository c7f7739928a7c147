#include "engine/tuning/settings/settings_json.h"

#include "engine/base/errors.h"
#include "engine/base/path_text.h"
#include "engine/tuning/settings/parameter_table.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <charconv>

namespace apr {
namespace {

using Json = nlohmann::json;

constexpr const char* presetKey = "preset";
constexpr const char* channelsKey = "channels";

/// 0.1 and not 0.10000000149.
Json shortestNumber(float number) {
    return Json::parse(fmt::to_string(number));
}

Json toJson(const ParameterValue& value) {
    return std::visit(
        []<class Value>(const Value& held) -> Json {
            if constexpr (std::is_same_v<Value, std::monostate>) {
                return nullptr;
            } else if constexpr (std::is_same_v<Value, float>) {
                return held == Settings::guardOff ? Json("off") : shortestNumber(held);
            } else if constexpr (std::is_same_v<Value, std::array<float, 3>>) {
                return {shortestNumber(held[0]), shortestNumber(held[1]), shortestNumber(held[2])};
            } else if constexpr (std::is_same_v<Value, std::filesystem::path>) {
                return escapeBytes(held.string());
            } else {
                return held;
            }
        },
        value);
}

void require(bool holds, std::string_view key, std::string_view expected, const Json& json) {
    if (!holds) {
        const std::string found = json.is_structured()
                                      ? fmt::format("this {}", json.type_name())
                                      : json.dump(-1, ' ', false, Json::error_handler_t::replace);
        throw SettingsError(fmt::format("\"{}\" must be {}, not {:.60}", key, expected, found));
    }
}

bool isListOf(const Json& json, bool (*accepts)(const Json&)) {
    return json.is_array() && std::all_of(json.begin(), json.end(), accepts);
}

bool isNumber(const Json& json) {
    return json.is_number();
}

bool isChannel(const Json& json) {
    return json.is_number_integer() && json >= 0 && json <= INT_MAX;
}

ParameterValue fromJson(const Parameter& entry, const Json& json) {
    if (json.is_null() && !entry.whenUnset.empty()) {
        return {};
    }
    if (entry.canBeOff && json == "off") {
        return Settings::guardOff;
    }
    switch (entry.kind) {
    case ParameterKind::Flag:
        require(json.is_boolean(), entry.key, "true or false", json);
        return json.get<bool>();
    case ParameterKind::Triple:
        require(isListOf(json, isNumber) && json.size() == 3, entry.key, "a list of three numbers", json);
        return json.get<std::array<float, 3>>();
    case ParameterKind::Path:
        require(json.is_string(), entry.key, "a file name", json);
        return std::filesystem::path(unescapeBytes(json.get<std::string>()));
    case ParameterKind::ChannelList:
        require(isListOf(json, isChannel), entry.key, "a list of channel numbers", json);
        return json.get<std::vector<int>>();
    default:
        require(json.is_number(), entry.key, entry.canBeOff ? R"(a number or "off")" : "a number", json);
        return json.get<float>();
    }
}

void readParameter(Settings& settings, const std::string& key, const Json& json, std::optional<int> channel) {
    std::string known;
    for (const Parameter& entry : parameterTable()) {
        if (channel && !entry.perChannel) {
            continue;
        }
        if (entry.key == key) {
            setParameter(settings, entry.id, fromJson(entry, json), channel);
            return;
        }
        known += fmt::format("{}{}", known.empty() ? "" : ", ", entry.key);
    }
    throw SettingsError(fmt::format("unknown key \"{:.60}\"{}; the parameters are {}", key,
                                    channel ? fmt::format(" for channel {}", *channel) : "", known));
}

void readChannels(Settings& settings, const Json& channels) {
    require(channels.is_object(), channelsKey, R"(an object such as {"0": {"scale_floor": 100}})", channels);
    for (const auto& [name, thresholds] : channels.items()) {
        int channel = -1;
        std::from_chars(name.data(), name.data() + name.size(), channel);
        require(channel >= 0 && name == std::to_string(channel), channelsKey, "keyed by channel number",
                name);
        require(thresholds.is_object(), fmt::format("{}/{}", channelsKey, name), "an object", thresholds);
        for (const auto& [key, value] : thresholds.items()) {
            readParameter(settings, key, value, channel);
        }
    }
}

Preset readRule(const Json& json) {
    const auto* rule =
        std::ranges::find_if(allPresets, [&](Preset preset) { return json == presetName(preset); });
    require(rule != allPresets.end(), presetKey, "the name of a built-in preset", json);
    return *rule;
}

} // namespace

Json settingsToJson(const Settings& settings) {
    Json json{{presetKey, presetName(settings.preset)}};
    for (const Parameter& entry : parameterTable()) {
        json[entry.key] = toJson(parameterValue(settings, entry.id));
        for (const auto& own : settings.channelThresholds) {
            if (Json value = toJson(ownParameterValue(settings, entry.id, own.first)); !value.is_null()) {
                json[channelsKey][std::to_string(own.first)][entry.key] = std::move(value);
            }
        }
    }
    // Left out, so that the fingerprints of files from before the guard still match.
    if (!settings.guard) {
        json.erase(parameter(ParameterId::Guard).key);
    }
    return json;
}

Settings settingsFromJson(const Json& json) {
    if (!json.is_object()) {
        throw SettingsError(fmt::format("settings must be a JSON object, not a JSON {}", json.type_name()));
    }
    Settings settings =
        json.contains(presetKey) ? Settings::defaultsOf(readRule(json[presetKey])) : Settings();
    for (const auto& [key, value] : json.items()) {
        if (key == channelsKey) {
            readChannels(settings, value);
        } else if (key != presetKey) {
            readParameter(settings, key, value, {});
        }
    }
    return settings;
}

} // namespace apr
