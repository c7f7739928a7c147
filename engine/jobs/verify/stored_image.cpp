#include "engine/jobs/verify/stored_image.h"

#include "engine/jobs/verify/original.h"

#include <fmt/format.h>

namespace apr {

std::vector<MeanRule::CodingSteps> StoredImage::stepsOf(const std::optional<Quantization>& coding) {
    std::vector<MeanRule::CodingSteps> steps;
    for (int value = 0; coding && value <= UINT16_MAX; ++value) {
        steps.push_back({coding->stepBelow(value), coding->stepAbove(value)});
    }
    return steps;
}

MeanRule StoredImage::meanRule() const {
    // A mean that differs from the conversion's in its last bit must not get half the step.
    const ValueRule steps{NoiseRule(noise), quantize * (1 + 0x1p-16F)};
    return {particles.shape, steps, particles.type == VoxelType::Float32, hasExactMeans,
            coding.empty() ? nullptr : coding.data()};
}

void throwWrongValue(const StoredImage& image, const CellIndex& cell, double value, double mean) {
    const int side = 1 << cell.shift;
    throw Mismatch(fmt::format(
        "{}the particle of side {} at z {}, y {}, x {} holds {:.8g}, but the mean of its voxels is {:.8g}",
        image.placeText, side, cell.z * side, cell.y * side, cell.x * side, value, mean));
}

} // namespace apr
