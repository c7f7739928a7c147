#pragma once

#include "engine/formats/apr/cell_grid.h"
#include "engine/jobs/verify/verify.h"

#include <limits>

namespace apr {

/// The places where the error, averaged over 4 voxels along each axis, is largest.
class ErrorPlaces {
public:
    /// A box that is searched starts at multiples of this along z and y.
    static constexpr int boxSide = 16;

    /// Tries the blocks that start at every other voxel of a box of whole rows, which is at most `boxSide`
    /// deep. Blocks on the grid of cells alone would miss what was lost within a small cell, whose mean is
    /// right.
    template <class Voxel>
    void search(const CellGrid<Voxel>& source, const CellGrid<Voxel>& reconstruction, Shape shape, int time,
                std::vector<float>& scratch);
    void merge(const ErrorPlaces& other);

    /// Largest first, and no two close together.
    [[nodiscard]] const std::vector<ErrorPlace>& list() const { return m_places; }

private:
    void searchBlocks(const CellGrid<float>& pairs, Shape shape, int time);
    void add(const ErrorPlace& place);
    /// What a place must exceed to be listed.
    [[nodiscard]] float smallestListed() const;

    std::vector<ErrorPlace> m_places;
};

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
