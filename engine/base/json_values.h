#pragma once

#include "engine/base/geometry.h"
#include "engine/base/parameters.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <optional>

/// How .apr files and saved queues both spell these values. Reading throws nlohmann's exceptions.

namespace apr {

template <class Value>
[[nodiscard]] nlohmann::json valueOrNull(const std::optional<Value>& value) {
    return value ? nlohmann::json(*value) : nlohmann::json();
}

template <class Value>
[[nodiscard]] std::optional<Value> optionalOf(const nlohmann::json& json) {
    return json.is_null() ? std::nullopt : std::optional(json.get<Value>());
}

/// JSON has no infinity, and writes null for it.
[[nodiscard]] inline double numberOrInfinity(const nlohmann::json& json) {
    return optionalOf<double>(json).value_or(HUGE_VAL);
}

[[nodiscard]] inline nlohmann::json lengthsToJson(const std::array<std::optional<double>, 3>& lengths) {
    return nlohmann::json::array({valueOrNull(lengths[0]), valueOrNull(lengths[1]), valueOrNull(lengths[2])});
}

[[nodiscard]] inline std::array<std::optional<double>, 3> lengthsOf(const nlohmann::json& json) {
    return {optionalOf<double>(json.at(0)), optionalOf<double>(json.at(1)), optionalOf<double>(json.at(2))};
}

[[nodiscard]] inline nlohmann::json regionToJson(const std::optional<Box>& box) {
    if (!box) {
        return nullptr;
    }
    return {{box->z.begin, box->z.end}, {box->y.begin, box->y.end}, {box->x.begin, box->x.end}};
}

[[nodiscard]] inline std::optional<Box> regionOf(const nlohmann::json& json) {
    const auto range = [&json](int axis) { return Range{json.at(axis).at(0), json.at(axis).at(1)}; };
    return json.is_null() ? std::nullopt : std::optional(Box{range(0), range(1), range(2)});
}

[[nodiscard]] inline nlohmann::json noiseCurveToJson(const NoiseCurve& curve) {
    return {
        {"dark", curve.dark}, {"background", curve.background}, {"slope", curve.slope}, {"top", curve.top}};
}

[[nodiscard]] inline NoiseCurve noiseCurveOf(const nlohmann::json& json) {
    return {json.at("dark"), json.at("background"), json.at("slope"), json.at("top")};
}

[[nodiscard]] inline nlohmann::json thresholdsToJson(const Thresholds& thresholds) {
    const bool hasIntensity = thresholds.intensity != Thresholds::noIntensityThreshold;
    nlohmann::json follows = nlohmann::json::array();
    if (thresholds.gradientFollowsNoise) {
        follows.push_back("gradient_threshold");
    }
    if (thresholds.scaleFloorFollowsNoise) {
        follows.push_back("scale_floor");
    }
    return {{"intensity_threshold", hasIntensity ? nlohmann::json(thresholds.intensity) : nlohmann::json()},
            {"gradient_threshold", thresholds.gradient},
            {"scale_floor", thresholds.scaleFloor},
            {"scale_cutoff", thresholds.scaleCutoff},
            {"series_noise_curve", noiseCurveToJson(thresholds.seriesNoise)},
            {"follows_noise", follows},
            {"guard", valueOrNull(thresholds.guard)},
            {"guard_only", thresholds.guardOnly},
            {"noise_curve", noiseCurveToJson(thresholds.ownNoise)}};
}

[[nodiscard]] inline Thresholds thresholdsOf(const nlohmann::json& json) {
    Thresholds thresholds{
        optionalOf<float>(json.at("intensity_threshold")).value_or(Thresholds::noIntensityThreshold),
        json.at("gradient_threshold"), json.at("scale_floor"), json.at("scale_cutoff")};
    // Release 1.0 had neither the guard nor the noise curve.
    if (json.contains("guard")) {
        const auto follows = json.at("follows_noise").get<std::vector<std::string>>();
        thresholds.seriesNoise = noiseCurveOf(json.at("series_noise_curve"));
        thresholds.gradientFollowsNoise = std::ranges::count(follows, "gradient_threshold") > 0;
        thresholds.scaleFloorFollowsNoise = std::ranges::count(follows, "scale_floor") > 0;
        thresholds.guard = optionalOf<float>(json.at("guard"));
        thresholds.guardOnly = json.at("guard_only");
        thresholds.ownNoise = noiseCurveOf(json.at("noise_curve"));
    }
    return thresholds;
}

} // namespace apr
