#pragma once

#include "engine/verify/verify.h"
#include "engine/verify/voxel_sums.h"

#include <limits>

namespace apr {

/// The differences between source and reconstruction so far, over the finite voxels of the source.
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
    [[nodiscard]] double magnitude() const { return std::max({0.0, -m_lowest, m_highest}); }
    [[nodiscard]] MeasuredError measured() const;
    [[nodiscard]] const std::vector<ErrorPlace>& places() const { return m_places; }

private:
    void addPlace(const ErrorPlace& place);
    /// What a place must exceed to be listed.
    [[nodiscard]] double smallestListed() const;

    double m_count = 0.0;
    double m_squares = 0.0;
    double m_largest = 0.0;
    double m_lowest = std::numeric_limits<double>::infinity();
    double m_highest = -std::numeric_limits<double>::infinity();
    std::vector<ErrorPlace> m_places;
};

} // namespace apr
