#pragma once

#include "engine/verify/verify.h"
#include "engine/verify/voxel_sums.h"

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
    /// Errors are smoothed over cells of side `2^smoothingShift`.
    static constexpr int smoothingShift = 2;

    /// `count` voxels of each.
    template <class Voxel>
    void addVoxels(const Voxel* source, const Voxel* reconstruction, std::size_t count);
    /// Notes the cells, of the smoothing's size, where the means differ most.
    void addPlaces(const SumGrid& source, const SumGrid& reconstruction, Shape shape, int time);
    void merge(const ErrorTotals& other);

    /// Of the largest source voxel.
    [[nodiscard]] double magnitude() const { return std::max({0.0, -m_all.lowest, m_all.highest}); }
    [[nodiscard]] MeasuredError measured() const;
    [[nodiscard]] const std::vector<ErrorPlace>& places() const { return m_places; }

private:
    void addDifferences(const Differences& more);
    void addPlace(const ErrorPlace& place);
    /// What a place must exceed to be listed.
    [[nodiscard]] double smallestListed() const;

    Differences m_all;
    std::vector<ErrorPlace> m_places;
};

} // namespace apr
