#pragma once

#include "engine/compute/method/boundaries.h"

#include <cmath>
#include <tuple>

namespace apr {

/// Between source and reconstruction, over the finite voxels of the source.
struct Differences {
    struct Largest {
        double size = 0;
        /// Reconstruction minus original, in units of the noise there.
        double inNoise = 0;
        int time = 0;
        int z = 0;
        int y = 0;
        int x = 0;

        /// The first of equal ones stays, so the order in which parts are added does not matter.
        APR_HOST_DEVICE void offer(const Largest& other) {
            if (other.size > size || (other.size == size && std::tie(other.time, other.z, other.y, other.x) <
                                                                std::tie(time, z, y, x))) {
                *this = other;
            }
        }
    };

    double count = 0.0;
    double squares = 0.0;
    double squaresInNoise = 0.0;
    /// The range of the source.
    double lowest = HUGE_VAL;
    double highest = -HUGE_VAL;
    Largest largest;

    APR_HOST_DEVICE Differences& operator+=(const Differences& more) {
        count += more.count;
        squares += more.squares;
        squaresInNoise += more.squaresInNoise;
        lowest = smaller(lowest, more.lowest);
        highest = larger(highest, more.highest);
        largest.offer(more.largest);
        return *this;
    }
};

} // namespace apr
