#pragma once

#include "engine/jobs/verify/error_places.h"

#include <limits>

namespace apr {

/// Between source and reconstruction, over the finite voxels of the source.
struct Differences {
    double count = 0.0;
    double squares = 0.0;
    double largest = 0.0;
    /// The range of the source.
    double lowest = std::numeric_limits<double>::infinity();
    double highest = -std::numeric_limits<double>::infinity();
};

/// The error so far, and the places where it is largest.
class ErrorTotals {
public:
    /// `count` voxels of each.
    template <class Voxel>
    void addVoxels(const Voxel* source, const Voxel* reconstruction, std::size_t count);
    void merge(const ErrorTotals& other);

    [[nodiscard]] MeasuredError measured() const;

    ErrorPlaces places;

private:
    void addDifferences(const Differences& more);

    Differences m_all;
};

} // namespace apr
