#pragma once

#include <cmath>

namespace apr {

class ImageSource;

/// What float32 has done to the values of a wider type: 32- and 64-bit integers, and float64.
struct Narrowing {
    struct Change {
        /// Infinite if the value lies beyond the range of float32.
        double size = 0.0;
        double value = 0.0;

        void add(const Change& other) { *this = other.size > size ? other : *this; }
    };

    Change largest;
    /// Among those that matter even where the values are large: of whole numbers, which may be labels, and of
    /// values that flicker by a few steps of float32 at most, whose noise is then lost.
    Change telling;
    /// The range of the finite values, for float64.
    double lowest = HUGE_VAL;
    double highest = -HUGE_VAL;
};

/// Over all the voxels that have been read so far from one volume of `source`.
[[nodiscard]] Narrowing narrowingOf(const ImageSource& source, int channel, int time);

} // namespace apr
