#pragma once

#include "engine/compute/method/noise_rule.h"
#include "engine/compute/method/smoothing.h"

#include <bit>
#include <cstdint>

namespace apr {

/// Step 7: the finite voxels of a cell. Integers add exactly; floats depend on the order, which is fixed.
template <class Voxel>
struct alignas(16) CellSum {
    using Total = std::conditional_t<std::is_floating_point_v<Voxel>, double, std::uint64_t>;

    Total total = 0;
    std::uint64_t count = 0;

    APR_HOST_DEVICE void add(Voxel voxel) {
        const bool finite = isFiniteVoxel(voxel);
        total += finite ? voxel : Voxel{0};
        count += finite ? 1 : 0;
    }

    APR_HOST_DEVICE void add(const CellSum& part) {
        total += part.total;
        count += part.count;
    }

    /// Rounded half up for integers; the one canonical NaN if no voxel is finite.
    [[nodiscard]] APR_HOST_DEVICE Voxel mean() const {
        if constexpr (std::is_floating_point_v<Voxel>) {
            return count > 0 ? static_cast<float>(total / static_cast<double>(count))
                             : std::bit_cast<float>(0x7FC00000U);
        } else {
            return static_cast<Voxel>((total + count / 2) / count);
        }
    }

    /// What is stored under a rule that is not plain. `voxels` is the number in the cell.
    [[nodiscard]] APR_HOST_DEVICE float value(const ValueRule& rule, float voxels) const {
        if (std::is_floating_point_v<Voxel> && count == 0) {
            return mean();
        }
        const double quotient = static_cast<double>(total) / static_cast<double>(count);
        const auto exact = static_cast<float>(quotient);
        const float step = rule.step(exact, voxels);
        if constexpr (std::is_integral_v<Voxel>) {
            // As mean() rounds, in a form that vectorises.
            const auto whole = static_cast<float>(floor(quotient + 0.5));
            const float stepped = ValueRule::roundToStep(exact, step);
            const float rounded = (rule.keepsFractions | (step > 1)) ? stepped : whole;
            return smaller<float>(rounded, std::numeric_limits<Voxel>::max());
        } else {
            return ValueRule::roundToStep(exact, step);
        }
    }
};

} // namespace apr
