#pragma once

#include "engine/core/json_values.h"
#include "engine/method/parameters.h"

namespace apr {

[[nodiscard]] inline nlohmann::json thresholdsToJson(const Thresholds& thresholds) {
    const bool hasIntensity = thresholds.intensity != Thresholds::noIntensityThreshold;
    return {{"intensity_threshold", hasIntensity ? nlohmann::json(thresholds.intensity) : nlohmann::json()},
            {"gradient_threshold", thresholds.gradient},
            {"scale_floor", thresholds.scaleFloor},
            {"scale_cutoff", thresholds.scaleCutoff}};
}

[[nodiscard]] inline Thresholds thresholdsOf(const nlohmann::json& json) {
    return {optionalOf<float>(json.at("intensity_threshold")).value_or(Thresholds::noIntensityThreshold),
            json.at("gradient_threshold"), json.at("scale_floor"), json.at("scale_cutoff")};
}

} // namespace apr
