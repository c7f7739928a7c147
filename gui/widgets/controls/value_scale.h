#pragma once

#include <algorithm>
#include <cmath>

namespace apr::gui {

/// Lays values out along a slider or an axis.
struct ValueScale {
    double low = 0;
    double high = 1;
    /// Needs `low` > 0.
    bool logarithmic = false;

    /// From 0 at `low` to 1 at `high`; clamped.
    [[nodiscard]] double shareOf(double value) const {
        if (!(value > low) || !(high > low)) {
            return 0;
        }
        return std::min(1.0, logarithmic ? std::log(value / low) / std::log(high / low)
                                         : (value - low) / (high - low));
    }

    [[nodiscard]] double valueAt(double share) const {
        return logarithmic ? low * std::pow(high / low, share) : low + (high - low) * share;
    }

    /// As valueAt(), without digits that a drag cannot mean.
    [[nodiscard]] double roundValueAt(double share) const {
        const double value = valueAt(share);
        const double unit = std::pow(10.0, std::floor(std::log10(logarithmic ? value : high - low)) - 2);
        return std::round(value / unit) * unit;
    }
};

} // namespace apr::gui
