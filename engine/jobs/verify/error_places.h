#pragma once

#include "engine/formats/apr/cell_grid.h"
#include "engine/jobs/verify/verify.h"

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

} // namespace apr
