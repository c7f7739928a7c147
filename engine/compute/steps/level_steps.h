#pragma once

#include "engine/compute/method/cell_bits.h"
#include "engine/compute/method/required_level.h"
#include "engine/compute/steps/grid_view.h"

// Each step here sets out(z, y, x) = row(z, y)(x) for all its items, in any order. A backend supplies only
// the loops. Rows are padded to whole words, so reading just past their end is allowed.

namespace apr {

template <class Item>
struct Fill {
    Box items;
    GridView<Item> out;
    Item value;

    [[nodiscard]] APR_HOST_DEVICE auto row(int /*z*/, int /*y*/) const {
        return [constant = value](int) { return constant; };
    }
};

/// Step 5 for the first channel, or raising the levels to those that a further one requires.
template <bool RaisesOnly>
struct RequireLevels {
    Box items;
    GridView<std::uint8_t> out;
    LevelRule rule;
    GridView<float> gradient;
    GridView<float> intensity;
    GridView<float> scale;

    [[nodiscard]] APR_HOST_DEVICE auto row(int z, int y) const {
        return [levelRule = rule, slopes = gradient.row(z, y), means = intensity.row(z, y),
                scales = scale.row(z, y), earlier = out.row(z, y)](int x) {
            const std::uint8_t level = levelRule.requiredLevel(slopes[x], means[x], scales[x]);
            return RaisesOnly ? larger(level, earlier[x]) : level;
        };
    }
};

/// The largest of the 2×2×2 children that exist, for each cell in a row.
APR_HOST_DEVICE auto largestChildren(const GridView<std::uint8_t>& children, Shape grid, int z, int y) {
    const std::int64_t nextRow = 2 * y + 1 < grid.y ? children.rowStride : 0;
    const std::uint8_t* near = children.row(2 * z, 2 * y);
    const std::uint8_t* far = children.row(smaller(2 * z + 1, grid.z - 1), 2 * y);
    return [near, far, nextRow, width = grid.x](int x) {
        const auto column = [&](int i) {
            return larger(larger(near[i], near[i + nextRow]), larger(far[i], far[i + nextRow]));
        };
        const std::uint8_t second = column(2 * x + 1);
        return larger(column(2 * x), 2 * x + 1 < width ? second : std::uint8_t{0});
    };
}

/// Gives `outside` to the cells of side 2 whose mask is zero throughout.
template <class Item>
struct MaskCells {
    Box items;
    GridView<Item> out;
    GridView<std::uint8_t> mask;
    Shape voxels;
    Item outside;

    [[nodiscard]] APR_HOST_DEVICE auto row(int z, int y) const {
        return [masked = largestChildren(mask, voxels, z, y), earlier = out.row(z, y),
                constant = outside](int x) {
            const Item inside = earlier[x];
            return masked(x) == 0 ? constant : inside;
        };
    }
};

struct HalveLevels {
    Box items;
    GridView<std::uint8_t> out;
    GridView<std::uint8_t> children;
    Shape childGrid;

    [[nodiscard]] APR_HOST_DEVICE auto row(int z, int y) const {
        return largestChildren(children, childGrid, z, y);
    }
};

/// Which cells of a word must be split, and which also split their neighbours.
struct alignas(8) SplitDemand {
    CellWord own;
    CellWord spreading;
};

/// Its items are words.
struct PackDemands {
    Box items;
    GridView<SplitDemand> out;
    GridView<std::uint8_t> required;
    int width;
    int level;
    bool splitBoundary;

    [[nodiscard]] APR_HOST_DEVICE auto row(int z, int y) const {
        return [levels = required.row(z, y), cells = width, own = level,
                spreading = splitBoundary ? level : level + 1](int word) {
            const std::uint8_t* first = levels + std::int64_t{word} * cellsPerWord;
            const CellWord existing = existingCells(word, cells);
            return SplitDemand{cellsAtLeast(first, own) & existing,
                               cellsAtLeast(first, spreading) & existing};
        };
    }
};

/// The pulling scheme on one level. Its items are words.
struct SplitCells {
    Box items;
    GridView<CellWord> out;
    GridView<SplitDemand> demands;
    Shape grid;

    [[nodiscard]] APR_HOST_DEVICE auto row(int z, int y) const {
        const SplitDemand* below = demands.row(clampIndex(z - 1, grid.z), y);
        const SplitDemand* middle = demands.row(z, y);
        const SplitDemand* above = demands.row(clampIndex(z + 1, grid.z), y);
        const std::int64_t up = y > 0 ? -demands.rowStride : 0;
        const std::int64_t down = y + 1 < grid.y ? demands.rowStride : 0;
        return [below, middle, above, up, down, width = grid.x](int word) {
            const auto spreading = [&](int i) {
                const auto inPlane = [&](const SplitDemand* row) {
                    return row[i + up].spreading | row[i].spreading | row[i + down].spreading;
                };
                return inPlane(below) | inPlane(middle) | inPlane(above);
            };
            const CellWord before = word > 0 ? spreading(word - 1) : 0;
            const CellWord after = word + 1 < wordsInRow(width) ? spreading(word + 1) : 0;
            return (middle[word].own | withNeighbours(before, spreading(word), after)) &
                   existingCells(word, width);
        };
    }
};

} // namespace apr
