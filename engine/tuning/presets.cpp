#include "engine/tuning/presets.h"

#include "engine/base/errors.h"
#include "engine/base/safe_output.h"
#include "engine/formats/apr/apr_file.h"
#include "engine/tuning/settings/parameter_table.h"
#include "engine/tuning/settings/settings_json.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cfloat>
#include <fstream>

namespace apr {
namespace {

using Json = nlohmann::json;

constexpr int presetFormatVersion = 1;
constexpr std::uintmax_t maxPresetBytes = 1 << 20;

/// The files of resources/presets.
constexpr std::string_view builtInTexts[] = {
#include "built_in_presets.inc"
};

std::string takeText(Json& json, const char* key) {
    const Json text = json.value(key, Json(""));
    if (!text.is_string()) {
        throw SettingsError(fmt::format("\"{}\" must be text, not a JSON {}", key, text.type_name()));
    }
    json.erase(key);
    return text;
}

/// Adds the values of the built-in preset that `json` names, where it has none of its own.
void addBuiltInValues(Json& json) {
    for (const std::string_view text : builtInTexts) {
        Json builtIn = Json::parse(text);
        if (json.contains("preset") && json["preset"] == builtIn["name"]) {
            json["preset"] = builtIn["preset"];
            builtIn.erase("name");
            builtIn.erase("description");
            builtIn.update(json);
            json = builtIn;
            return;
        }
    }
}

NamedSettings presetFromJson(Json json) {
    NamedSettings preset;
    if (json.is_object()) {
        const Json version = json.value("format_version", Json(presetFormatVersion));
        if (!version.is_number() || version < 1) {
            throw SettingsError("\"format_version\" must be a number from 1 up");
        }
        if (version > presetFormatVersion) {
            throw SettingsError(
                fmt::format("this preset has format version {}, and this release reads up to {}; "
                            "update APR Studio",
                            version.dump(), presetFormatVersion));
        }
        json.erase("format_version");
        preset.name = takeText(json, "name");
        preset.description = takeText(json, "description");
        addBuiltInValues(json);
    }
    preset.settings = settingsFromJson(json);
    return preset;
}

/// A key that stands twice is ambiguous, and no preset nests deeply.
Json parseStrictly(std::istream& stream) {
    constexpr int deepest = 8;
    std::vector<std::vector<Json>> openObjects;
    const auto check = [&](int depth, Json::parse_event_t event, Json& parsed) {
        if (depth > deepest) {
            throw SettingsError("it nests too deeply to be a preset");
        }
        if (event == Json::parse_event_t::object_start) {
            openObjects.emplace_back();
        } else if (event == Json::parse_event_t::object_end) {
            openObjects.pop_back();
        } else if (event == Json::parse_event_t::key) {
            if (std::ranges::count(openObjects.back(), parsed) > 0) {
                throw SettingsError(fmt::format("the key {:.60} stands twice", parsed.dump()));
            }
            openObjects.back().push_back(parsed);
        }
        return true;
    };
    return Json::parse(stream, check, true, true);
}

NamedSettings readJsonPreset(const std::filesystem::path& file) {
    std::error_code failure;
    const std::uintmax_t bytes = std::filesystem::file_size(file, failure);
    std::ifstream stream;
    if (!failure) {
        stream.open(file, std::ios::binary);
    }
    if (!stream.is_open()) {
        throw InputError(fmt::format("{}: cannot read this preset: {}", file.string(),
                                     failure ? failure.message() : "it cannot be opened"));
    }
    if (bytes > maxPresetBytes) {
        throw InputError(fmt::format("{}: not a preset: it is larger than 1 MiB", file.string()));
    }
    try {
        NamedSettings preset = presetFromJson(parseStrictly(stream));
        if (!preset.settings.mask.empty()) {
            preset.settings.mask = file.parent_path() / preset.settings.mask;
        }
        return preset;
    } catch (const Json::exception& error) {
        const std::string_view what = error.what();
        throw InputError(
            fmt::format("{}: not a preset in UTF-8 JSON:{}", file.string(), what.substr(what.find(']') + 1)));
    }
}

/// Our files hold the settings as they were chosen; LibAPR's hold the thresholds that came of them.
Settings settingsOfAprFile(const std::filesystem::path& file) {
    const AprFile apr(file);
    const AprFacts& facts = apr.facts();
    if (!facts.settingsJson.empty()) {
        return settingsFromJson(Json::parse(facts.settingsJson, nullptr, false));
    }
    const Thresholds& stored = facts.channels.front().thresholds;
    Settings settings;
    settings.method = facts.method;
    settings.thresholds = {stored.intensity, stored.gradient, std::max(stored.scaleFloor, FLT_MIN),
                           stored.scaleCutoff};
    if (stored.intensity == Thresholds::noIntensityThreshold) {
        settings.thresholds.intensity.reset();
    }
    settings.quantize = facts.quantization;
    validate(settings);
    return settings;
}

} // namespace

std::vector<NamedSettings> builtInPresets() {
    std::vector<NamedSettings> presets;
    for (const std::string_view text : builtInTexts) {
        presets.push_back(presetFromJson(Json::parse(text)));
    }
    return presets;
}

NamedSettings readPreset(const std::filesystem::path& file) {
    try {
        NamedSettings preset =
            isAprFile(file) ? NamedSettings{{}, {}, settingsOfAprFile(file)} : readJsonPreset(file);
        if (preset.name.empty()) {
            preset.name = file.stem().string();
        }
        return preset;
    } catch (const SettingsError& error) {
        throw SettingsError(fmt::format("{}: {}", file.string(), error.what()));
    }
}

void writePreset(const std::filesystem::path& file, const NamedSettings& preset) {
    Settings settings = preset.settings;
    if (!settings.mask.empty()) {
        settings.mask = std::filesystem::absolute(settings.mask);
    }
    Json json = settingsToJson(settings);
    json.update({{"format_version", presetFormatVersion},
                 {"name", preset.name},
                 {"description", preset.description}});
    writeFileSafely(file, json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n', true);
}

Settings loadPreset(const std::string& nameOrFile) {
    std::string names;
    for (const NamedSettings& preset : builtInPresets()) {
        if (preset.name == nameOrFile) {
            return preset.settings;
        }
        names += preset.name + ", ";
    }
    const std::filesystem::path file(nameOrFile);
    std::error_code ignored;
    if (!file.has_extension() && !file.has_parent_path() && !std::filesystem::exists(file, ignored)) {
        throw SettingsError(fmt::format("there is no preset \"{}\"; choose {}a .json file or an .apr file",
                                        nameOrFile, names));
    }
    return readPreset(file).settings;
}

} // namespace apr
