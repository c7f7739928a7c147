#pragma once

#include "engine/base/geometry.h"
#include "engine/compute/method/boundaries.h"

#include <cmath>

// The rest of step 3, and step 4: three separable filters over the cells, each along z, then y, then x.

namespace apr {

enum class CellFilter : std::uint8_t {
    /// [1 4 1] / 6, from spline coefficients to intensities.
    Intensity,
    /// The distance of the intensity from its box mean.
    Deviation,
    /// The box mean of the deviation, times the gain.
    Scale,
    /// The guard's [1 2 1] / 4 and box mean, both of the means of the cells.
    Coarse,
    Surround,
};

struct FilterAxis {
    int length = 1;
    bool filters = false;
    /// The positions that exist: the cells, and a margin on either side.
    Range extent;

    /// The share of each existing cell in the box mean at `position`.
    [[nodiscard]] APR_HOST_DEVICE float boxWeight(int position, int radius) const {
        const int count =
            smaller(position + radius + 1, extent.end) - larger(position - radius, extent.begin);
        return count == 2 * radius + 1 ? 1.0F / static_cast<float>(2 * radius + 1)
                                       : 1.0F / static_cast<float>(count);
    }

    /// Where the filter's source holds `position`. Only the deviation is stored with its margin.
    template <CellFilter Filter>
    [[nodiscard]] APR_HOST_DEVICE int sourceIndex(int position) const {
        return Filter == CellFilter::Scale ? position : mirrorIndex(position, length);
    }
};

/// `tap(i)` gives the value at offset i − Radius, and 0 where no cell exists.
template <CellFilter Filter, int Radius, class Tap>
APR_HOST_DEVICE float combineTaps(const Tap& tap, float boxWeight) {
    if constexpr (Filter == CellFilter::Intensity) {
        return std::fma((tap(0) - tap(1)) + (tap(2) - tap(1)), 1.0F / 6, tap(1));
    } else if constexpr (Filter == CellFilter::Coarse) {
        return (tap(0) * 0.25F + tap(2) * 0.25F) + tap(1) * 0.5F;
    } else {
        float sum = tap(0);
        APR_UNROLL_BY(12)
        for (int i = 1; i <= 2 * Radius; ++i) {
            sum += tap(i);
        }
        return sum * boxWeight;
    }
}

/// What is stored, given the filtered value and the unfiltered one at the same place.
template <CellFilter Filter>
APR_HOST_DEVICE float finishFilter(float filtered, float centre, float gain) {
    return Filter == CellFilter::Deviation ? fabsf(centre - filtered)
           : Filter == CellFilter::Scale   ? gain * filtered
                                           : filtered;
}

/// Calls `visit.template operator()<Filter, Radius>()` for a pair that some window, or the guard, uses.
template <class Visitor>
void visitCellFilter(CellFilter filter, int radius, const Visitor& visit) {
    const auto among = [&]<CellFilter Filter, int... Radii>() {
        ((filter == Filter && radius == Radii ? visit.template operator()<Filter, Radii>() : void()), ...);
    };
    among.template operator()<CellFilter::Intensity, 1>();
    among.template operator()<CellFilter::Deviation, 1, 2, 3>();
    among.template operator()<CellFilter::Scale, 2, 3, 4, 5, 6>();
    among.template operator()<CellFilter::Coarse, 1>();
    among.template operator()<CellFilter::Surround, 2>();
}

/// What the window setting means on a grid of cells.
struct ScaleWindow {
    static constexpr int maxReach = 9;

    int meanRadius = 0;
    int deviationRadius = 0;
    /// 0 if no axis is long enough to be filtered.
    float gain = 0;

    /// Throws SettingsError unless `window` is from 1 to 6.
    ScaleWindow(int window, Shape cells);

    [[nodiscard]] FilterAxis axis(int length) const;
};

} // namespace apr
