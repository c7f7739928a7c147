#pragma once

#include "engine/base/geometry.h"

#include <vector>

namespace apr {

/// The cells that hold `cells` of a grid that is `2^shift` times as fine.
[[nodiscard]] constexpr Range coarsened(Range cells, int shift) {
    return {cells.begin >> shift, ((cells.end - 1) >> shift) + 1};
}

[[nodiscard]] constexpr Box coarsened(const Box& cells, int shift) {
    return {coarsened(cells.z, shift), coarsened(cells.y, shift), coarsened(cells.x, shift)};
}

/// The cells of `grid`, which is `2^shift` times as fine, that lie in `cells`.
[[nodiscard]] constexpr Box refined(const Box& cells, int shift, Shape grid) {
    const auto along = [shift](Range range, int length) {
        return Range{range.begin << shift, std::min(range.end << shift, length)};
    };
    return {along(cells.z, grid.z), along(cells.y, grid.y), along(cells.x, grid.x)};
}

/// A view of one item for each cell in a box of a level's grid. Rows are packed.
template <class Item>
struct CellGrid {
    Box box;
    Item* items = nullptr;
    std::size_t planeStride = 0;

    [[nodiscard]] static CellGrid packed(const Box& box, Item* items) {
        return {box, items, static_cast<std::size_t>(box.y.size()) * box.x.size()};
    }

    /// In `storage`, which grows as needed and keeps whatever it held.
    [[nodiscard]] static CellGrid in(std::vector<Item>& storage, const Box& box) {
        storage.resize(std::max<std::size_t>(storage.size(), box.shape().count()));
        return packed(box, storage.data());
    }

    /// Starts at column `box.x.begin`.
    [[nodiscard]] Item* row(int z, int y) const {
        return items + (z - box.z.begin) * planeStride +
               static_cast<std::size_t>(y - box.y.begin) * box.x.size();
    }

    [[nodiscard]] CellGrid part(Range z, Range y) const {
        return {{z, y, box.x}, row(z.begin, y.begin), planeStride};
    }
};

/// Gives each of `fineColumns` the item of its parent. `coarse` starts at the parent of the first.
template <class Item>
void repeatRow(const Item* __restrict coarse, Range fineColumns, Item* __restrict fine) {
    int count = fineColumns.size();
    if (fineColumns.begin % 2 != 0) {
        *fine++ = *coarse++;
        --count;
    }
    for (int i = 0; i < count / 2; ++i) {
        fine[2 * i] = coarse[i];
        fine[2 * i + 1] = coarse[i];
    }
    if (count % 2 != 0) {
        fine[count - 1] = coarse[count / 2];
    }
}

} // namespace apr
