#include "engine/compute/statistics/patch_noise.h"

#include "engine/compute/statistics/statistics_plan.h"

#include <array>
#include <bit>
#include <numbers>
#include <numeric>
#include <optional>

namespace apr {
namespace {

constexpr int squareSide = 8;
constexpr Rejection clipping{3, 30};
/// The share of a normal distribution's deviation that this clipping leaves.
constexpr double clippedShare = 0.985;

/// A patch's disjoint squares of 8×8 voxels, or of 64 along a line.
class Squares {
public:
    Squares(std::span<const float> voxels, Shape patch)
        : m_voxels(voxels),
          m_patch(patch),
          m_square{1, std::min(squareSide, patch.y),
                   std::min(patch.y == 1 ? squareSide * squareSide : squareSide, patch.x)} {}

    /// The value of the first constant square.
    [[nodiscard]] std::optional<float> constantValue() const {
        for (int row = 0; row < rows(); ++row) {
            for (int column = 0; column < columns(); ++column) {
                const float* first = corner(row, column);
                if (first[0] == first[m_square.x - 1] && countOthers(row, column, *first) == 0) {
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
                if (others > m_square.count() / 4) {
                    return false;
                }
                rowsHit |= others > 0 ? 1U << row : 0;
                columnsHit |= others > 0 ? 1U << column : 0;
            }
        }
        return std::popcount(rowsHit) >= std::min(2, rows()) && std::popcount(columnsHit) >= 2;
    }

private:
    [[nodiscard]] int rows() const { return m_patch.y / m_square.y; }
    [[nodiscard]] int columns() const { return m_patch.x / m_square.x; }
    [[nodiscard]] const float* corner(int row, int column) const {
        return &m_voxels[row * m_square.y * m_patch.x + column * m_square.x];
    }
    [[nodiscard]] int countOthers(int row, int column, float value) const {
        int others = 0;
        for (int y = 0; y < m_square.y; ++y) {
            const float* first = corner(row, column) + y * m_patch.x;
            others += m_square.x - static_cast<int>(std::count(first, first + m_square.x, value));
        }
        return others;
    }

    std::span<const float> m_voxels;
    Shape m_patch;
    Shape m_square;
};

/// Noise would leave fewer zeros: the other differences are fine structure on an even ground, such as labels.
bool mostlyZero(std::span<const float> differences) {
    return 3 * std::ranges::count(differences, 0.0F) > 2 * std::ssize(differences);
}

/// Whether most voxels equal the next, as in small labels, although `deviation` spans many of the steps
/// between values. Noise does that only where it is clipped, so the lowest and the highest value do not
/// count.
bool isPiecewiseConstant(std::span<const float> voxels, double deviation) {
    const auto [lowest, highest] = finiteExtremes(voxels);
    int unclipped = 0;
    int repeated = 0;
    for (std::size_t i = 1; i < voxels.size(); ++i) {
        const int counts = static_cast<int>(voxels[i] != lowest) & static_cast<int>(voxels[i] != highest);
        unclipped += counts;
        repeated += counts & static_cast<int>(voxels[i] == voxels[i - 1]);
    }
    if (5 * repeated <= 2 * unclipped) {
        return false;
    }
    std::vector<float> values(voxels.begin(), voxels.end());
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
    std::adjacent_difference(values.begin(), values.end(), values.begin());
    return deviation > 2 * *std::min_element(values.begin() + 1, values.end());
}

StatisticsPlan planPerPatch(std::size_t values, int patches) {
    const Shape shape{patches, 1, static_cast<int>(values / patches)};
    return StatisticsPlan({StridedLayout::packed(VoxelType::Float32, shape), Batching::PerPlane, clipping});
}

} // namespace

Extremes finiteExtremes(std::span<const float> values) {
    // In lanes, since a compiler may not reorder the comparisons of a single running minimum.
    constexpr std::size_t lanes = 32;
    std::array<float, lanes> lowest{};
    std::array<float, lanes> highest{};
    lowest.fill(INFINITY);
    highest.fill(-INFINITY);
    for (std::size_t start = 0; start < values.size(); start += lanes) {
        const auto row = values.subspan(start, std::min(lanes, values.size() - start));
        for (std::size_t lane = 0; lane < row.size(); ++lane) {
            // An infinity becomes NaN, which loses every comparison.
            const float value = row[lane] + 0 * row[lane];
            lowest[lane] = value < lowest[lane] ? value : lowest[lane];
            highest[lane] = value > highest[lane] ? value : highest[lane];
        }
    }
    return {std::ranges::min(lowest), std::ranges::max(highest)};
}

void appendDifferences(const float* voxels, Shape patch, std::vector<float>& out) {
    const int columns = patch.x / 2;
    const int rows = std::max(1, patch.y / 2);
    out.resize(out.size() + std::size_t{1} * rows * columns);
    float* differences = out.data() + out.size() - std::size_t{1} * rows * columns;
    for (int y = 0; y < rows; ++y, differences += columns) {
        const float* row = voxels + 2 * y * patch.x;
        for (int x = 0; x < columns; ++x) {
            const double upper = double{row[2 * x]} - row[2 * x + 1];
            differences[x] = static_cast<float>(
                patch.y == 1 ? upper / std::numbers::sqrt2
                             : (upper - row[patch.x + 2 * x] + row[patch.x + 2 * x + 1]) / 2);
        }
    }
}

double clippedDeviation(std::span<const float> values) {
    return planPerPatch(values.size(), 1).run(values.data()).front().deviation() / clippedShare;
}

bool showsNoise(std::span<const float> voxels, Shape patch) {
    if (std::ranges::count_if(voxels, [](float voxel) { return !AcceptedRange().contains(voxel); }) > 0) {
        return false;
    }
    const Squares squares(voxels, patch);
    const std::optional<float> constant = squares.constantValue();
    return !constant || squares.othersAreScattered(*constant);
}

std::vector<PatchNoise> measurePatches(std::span<const float> patches, Shape patch) {
    const auto count = static_cast<int>(patches.size() / patch.count());
    if (count == 0) {
        return {};
    }
    std::vector<float> differences;
    differences.reserve(patches.size() / 2);
    for (int index = 0; index < count; ++index) {
        appendDifferences(&patches[index * patch.count()], patch, differences);
    }
    StatisticsPlan differencePlan = planPerPatch(differences.size(), count);
    StatisticsPlan voxelPlan = planPerPatch(patches.size(), count);
    const auto ofDifferences = differencePlan.run(differences.data());
    const auto ofVoxels = voxelPlan.run(patches.data());
    std::vector<PatchNoise> result;
    for (int index = 0; index < count; ++index) {
        if (ofDifferences[index].count > 0) {
            const std::size_t length = differences.size() / count;
            const double deviation = ofDifferences[index].deviation() / clippedShare;
            const bool noiseless =
                mostlyZero(std::span(differences).subspan(index * length, length)) ||
                isPiecewiseConstant(patches.subspan(index * patch.count(), patch.count()), deviation);
            result.push_back({noiseless ? 0 : deviation, ofVoxels[index].mean()});
        }
    }
    return result;
}

} // namespace apr
