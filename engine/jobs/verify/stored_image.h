#pragma once

#include "engine/base/particle_set.h"
#include "engine/compute/method/mean_rule.h"
#include "engine/formats/apr/quantization.h"

#include <optional>
#include <string>

namespace apr {

/// One channel at one time point of a file.
struct StoredImage {
    std::string fileName;
    ParticleSet particles;
    /// See MeanRule::coding; empty for any other coding.
    std::vector<MeanRule::CodingSteps> coding;
    /// False if LibAPR wrote it.
    bool hasExactMeans = true;
    int time = 0;
    /// Q, if the values are rounded to steps of `noise`, and else 0.
    float quantize = 0;
    /// Errors are in units of this noise, or of the positive `leastNoise` where that is more.
    NoiseCurve noise = {};
    float leastNoise = 1;
    /// What begins a message on a wrong value, if the file has several images.
    std::string placeText = {};

    [[nodiscard]] static std::vector<MeanRule::CodingSteps>
    stepsOf(const std::optional<Quantization>& coding);

    [[nodiscard]] bool treeHasValues() const { return particles.tree && hasExactMeans; }
    /// For the host. It refers to `coding`.
    [[nodiscard]] MeanRule meanRule() const;
};

/// Throws the Mismatch for a value that the MeanRule does not accept.
[[noreturn]] void throwWrongValue(const StoredImage& image, const CellIndex& cell, double value, double mean);

} // namespace apr
