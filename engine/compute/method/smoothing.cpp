#include "engine/compute/method/smoothing.h"

#include "engine/base/errors.h"

#include <array>
#include <complex>

namespace apr {
namespace {

using Complex = std::complex<double>;

/// With u = 2 − 2 cos ω the filter is 1 / (1 − u/6 + λu²), and each root u gives a pole z + 1/z = 2 − u.
std::array<Complex, 2> polesInsideUnitCircle(double lambda) {
    const Complex sum = 1.0 / 6 + std::sqrt(Complex(1.0 / 36 - 4 * lambda));
    std::array<Complex, 2> poles{2.0 / sum, sum / (2 * lambda)};
    for (Complex& pole : poles) {
        const Complex middle = 1.0 - pole / 2.0;
        const Complex offset = std::sqrt(middle * middle - 1.0);
        pole =
            1.0 / (std::abs(middle + offset) > std::abs(middle - offset) ? middle + offset : middle - offset);
    }
    return poles;
}

} // namespace

SplineFilter designSplineFilter(float smoothing) {
    if (std::isnan(smoothing) || smoothing < 0 || smoothing > 100) {
        throw SettingsError("smoothing must be from 0 to 100");
    }
    if (smoothing == 0) {
        return {};
    }
    const auto [p, q] = polesInsideUnitCircle(smoothing);
    const double b1 = (p + q).real();
    const double b2 = -(p * q).real();
    // The impulse response h is the autocorrelation of the recursion, and a first difference j samples
    // back is weighted by minus the sum of h beyond j.
    const double gain = 1 - b1 - b2;
    const double h0 = gain * (1 - b2) / ((1 + b2) * (1 - b2 + b1));
    const double h1 = h0 * b1 / (1 - b2);
    const double tail0 = (1 - h0) / 2;
    const double tail1 = tail0 - h1;
    const double runIn = std::ceil(std::log(1e-6) / std::log(std::max(std::abs(p), std::abs(q))));
    return {static_cast<float>(b1), static_cast<float>(b2), static_cast<float>(-tail0),
            static_cast<float>(b1 * tail0 - tail1), static_cast<int>(runIn)};
}

Range SplineAxis::reach(Range segments) const {
    const Range positions = segments.grown(filter.runIn + 1);
    Range samples = positions.clippedTo({0, length});
    if (smooths() && positions.end > length) {
        samples.begin = std::min(samples.begin, std::max(0, 2 * (length - 1) - (positions.end - 1)));
    }
    return samples;
}

} // namespace apr
