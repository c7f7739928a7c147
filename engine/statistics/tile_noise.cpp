#include "engine/statistics/tile_noise.h"

#include "engine/statistics/statistics_plan.h"

#include <bit>
#include <numbers>
#include <optional>

namespace apr {
namespace {

constexpr int patchSide = 8;
constexpr Rejection clipping{3, 30};
/// The share of a normal distribution's deviation that this clipping leaves.
constexpr double clippedShare = 0.985;

/// A tile's disjoint patches of 8×8 voxels, or of 64 along a line.
class Patches {
public:
    Patches(std::span<const float> voxels, Shape tile)
        : m_voxels(voxels),
          m_tile(tile),
          m_patch{1, std::min(patchSide, tile.y),
                  std::min(tile.y == 1 ? patchSide * patchSide : patchSide, tile.x)} {}

    /// The value of the first constant patch.
    [[nodiscard]] std::optional<float> constantValue() const {
        for (int row = 0; row < rows(); ++row) {
            for (int column = 0; column < columns(); ++column) {
                const float* first = corner(row, column);
                if (first[0] == first[m_patch.x - 1] && countOthers(row, column, *first) == 0) {
                    return *first;
                }
            }
        }
        return {};
    }

    /// Whether the voxels that differ from `background` are few everywhere, and not all along one border.
    [[nodiscard]] bool othersAreScattered(float background) const {
        unsigned rowsHit = 0;
        unsigned columnsHit = 0;
        for (int row = 0; row < rows(); ++row) {
            for (int column = 0; column < columns(); ++column) {
                const int others = countOthers(row, column, background);
                if (others > m_patch.count() / 4) {
                    return false;
                }
                rowsHit |= others > 0 ? 1U << row : 0;
                columnsHit |= others > 0 ? 1U << column : 0;
            }
        }
        return std::popcount(rowsHit) >= std::min(2, rows()) && std::popcount(columnsHit) >= 2;
    }

private:
    [[nodiscard]] int rows() const { return m_tile.y / m_patch.y; }
    [[nodiscard]] int columns() const { return m_tile.x / m_patch.x; }
    [[nodiscard]] const float* corner(int row, int column) const {
        return &m_voxels[row * m_patch.y * m_tile.x + column * m_patch.x];
    }
    [[nodiscard]] int countOthers(int row, int column, float value) const {
        int others = 0;
        for (int y = 0; y < m_patch.y; ++y) {
            const float* first = corner(row, column) + y * m_tile.x;
            others += m_patch.x - static_cast<int>(std::count(first, first + m_patch.x, value));
        }
        return others;
    }

    std::span<const float> m_voxels;
    Shape m_tile;
    Shape m_patch;
};

/// Differences within disjoint 2×2 blocks, or pairs of a line, which cancel smooth structure.
void appendDifferences(const float* voxels, Shape tile, std::vector<float>& out) {
    for (int y = 0; y < std::max(1, tile.y - 1); y += 2) {
        const float* row = voxels + y * tile.x;
        for (int x = 0; x + 1 < tile.x; x += 2) {
            const double upper = double{row[x]} - row[x + 1];
            out.push_back(static_cast<float>(tile.y == 1
                                                 ? upper / std::numbers::sqrt2
                                                 : (upper - row[tile.x + x] + row[tile.x + x + 1]) / 2));
        }
    }
}

/// Noise would leave fewer zeros: the other differences are fine structure on an even ground, such as labels.
bool mostlyZero(std::span<const float> differences) {
    return 3 * std::ranges::count(differences, 0.0F) > 2 * std::ssize(differences);
}

StatisticsPlan planPerTile(std::size_t values, int tiles) {
    const Shape shape{tiles, 1, static_cast<int>(values / tiles)};
    return StatisticsPlan({StridedLayout::packed(VoxelType::Float32, shape), Batching::PerPlane, clipping});
}

} // namespace

bool showsNoise(std::span<const float> voxels, Shape tile) {
    if (std::ranges::count_if(voxels, [](float voxel) { return !AcceptedRange().contains(voxel); }) > 0) {
        return false;
    }
    const Patches patches(voxels, tile);
    const std::optional<float> constant = patches.constantValue();
    return !constant || patches.othersAreScattered(*constant);
}

std::vector<TileNoise> measureTiles(std::span<const float> tiles, Shape tile) {
    const auto count = static_cast<int>(tiles.size() / tile.count());
    if (count == 0) {
        return {};
    }
    std::vector<float> differences;
    differences.reserve(tiles.size() / 2);
    for (int index = 0; index < count; ++index) {
        appendDifferences(&tiles[index * tile.count()], tile, differences);
    }
    StatisticsPlan differencePlan = planPerTile(differences.size(), count);
    StatisticsPlan voxelPlan = planPerTile(tiles.size(), count);
    const auto ofDifferences = differencePlan.run(differences.data());
    const auto ofVoxels = voxelPlan.run(tiles.data());
    std::vector<TileNoise> result;
    for (int index = 0; index < count; ++index) {
        if (ofDifferences[index].count > 0) {
            const std::size_t length = differences.size() / count;
            const bool noiseless = mostlyZero(std::span(differences).subspan(index * length, length));
            result.push_back(
                {noiseless ? 0 : ofDifferences[index].deviation() / clippedShare, ofVoxels[index].mean()});
        }
    }
    return result;
}

} // namespace apr
