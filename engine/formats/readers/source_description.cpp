#include "engine/formats/readers/source_description.h"

#include <cmath>

namespace apr {
namespace {

/// Such as 0 to 4095 or -128 to 127, which programs write when nobody has set the contrast.
bool spansABitDepth(double low, double high) {
    int exponent = 0;
    const bool isPowerOfTwo = std::frexp(high - low + 1, &exponent) == 0.5;
    return isPowerOfTwo && high - low >= UINT8_MAX && (low == 0 || low == -high - 1);
}

} // namespace

std::optional<DisplayRange> tellingRange(std::optional<double> low, std::optional<double> high) {
    // The window draws in floats, so the ends must be finite and apart as such.
    const auto isFloat = [](std::optional<double> value) {
        return value && std::abs(*value) < std::numeric_limits<float>::max();
    };
    if (!isFloat(low) || !isFloat(high) || static_cast<float>(*low) >= static_cast<float>(*high) ||
        spansABitDepth(*low, *high)) {
        return std::nullopt;
    }
    return DisplayRange{*low, *high};
}

} // namespace apr
