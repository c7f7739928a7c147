#include "tests/engine/compute/conversion_cases.h"

#include "tests/engine/compute/oracle.h"
#include "tests/support/test_volumes.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <random>

namespace apr::test {
namespace {

struct Cell {
    int level;
    int z;
    int y;
    int x;
};

std::vector<Cell> positionsOf(const ListedCells& cells, const Levels& levels, int firstLevel) {
    std::vector<Cell> positions;
    std::size_t row = 0;
    for (int level = firstLevel; level < firstLevel + levels.finest(); ++level) {
        for (int z = 0; z < levels.grid(level).z; ++z) {
            for (int y = 0; y < levels.grid(level).y; ++y, ++row) {
                for (auto i = cells.rowEnds.at(row); i < cells.rowEnds.at(row + 1); ++i) {
                    positions.push_back({level, z, y, cells.columns.at(i)});
                }
            }
        }
    }
    return positions;
}

template <class Visit>
void forEachVoxelOf(const Cell& cell, const Levels& levels, const Visit& visit) {
    const Shape shape = levels.voxels();
    const int side = levels.cellSide(cell.level);
    for (int z = cell.z * side; z < std::min(shape.z, (cell.z + 1) * side); ++z) {
        for (int y = cell.y * side; y < std::min(shape.y, (cell.y + 1) * side); ++y) {
            for (int x = cell.x * side; x < std::min(shape.x, (cell.x + 1) * side); ++x) {
                visit((std::size_t{1} * z * shape.y + y) * shape.x + x);
            }
        }
    }
}

bool valuesAreMeans(const Volume& volume, const std::vector<Cell>& cells,
                    const std::vector<std::byte>& values) {
    const Dense voxels(volume);
    const Levels levels(volume.shape());
    return visitVoxelType(volume.type(), [&]<class Voxel>(Voxel value) {
        const std::byte* next = values.data();
        return std::ranges::all_of(cells, [&](const Cell& cell) {
            std::memcpy(&value, std::exchange(next, next + sizeof value), sizeof value);
            const double mean = oracleMean(voxels, levels.cellSide(cell.level), cell.z, cell.y, cell.x);
            if constexpr (std::is_integral_v<Voxel>) {
                return value == std::floor(mean + 0.5);
            } else {
                const double own = voxels.at(cell.z, cell.y, cell.x);
                return cell.level == levels.finest() && std::isinf(own) ? value == own
                       : std::isnan(mean) ? std::bit_cast<std::uint32_t>(value) == 0x7FC00000U
                                          : std::abs(value - mean) <= 1e-7 * std::abs(mean);
            }
        });
    });
}

void sprinkleNonFinite(MemoryVolume& volume, std::mt19937& random) {
    const std::span<float> voxels = volume.voxels<float>();
    constexpr float infinity = std::numeric_limits<float>::infinity();
    std::fill_n(voxels.begin(), voxels.size() / 5, -std::numeric_limits<float>::quiet_NaN());
    for (const float value : {infinity, -infinity, std::numeric_limits<float>::signaling_NaN()}) {
        voxels[random() % voxels.size()] = value;
    }
}

} // namespace

Conversion blobConversion(Shape shape, VoxelType type, unsigned seed) {
    const float unit = type == VoxelType::UInt8 ? 0.1F : 1.0F;
    Conversion conversion;
    conversion.channels.push_back(
        {makeBlobs(shape, type, seed), {.gradient = unit, .scaleFloor = 60 * unit}});
    conversion.spillFolder = std::filesystem::temp_directory_path();
    return conversion;
}

Conversion randomConversion(unsigned seed) {
    std::mt19937 random(seed);
    const auto between = [&](int low, int high) {
        return low + static_cast<int>(random() % (high - low + 1));
    };
    std::array size{between(1, 45), between(1, 45), between(1, 70)};
    size[seed % 3] = seed % 3 == 2 ? between(513, 600) : between(97, 200);
    size[(seed + 1) % 3] = seed % 5 == 0 ? between(1, 5) : size[(seed + 1) % 3];
    const Shape shape{size[0], size[1], size[2]};
    const auto type = static_cast<VoxelType>(seed / 3 % 3);

    Conversion conversion = blobConversion(shape, type, seed);
    MethodParameters& method = conversion.method;
    method.fields.smoothing = std::array{0.0F, 0.004F, 0.5F, 3.0F, 3.0F, 20.0F, 100.0F}[between(0, 6)];
    method.fields.window = between(1, 6);
    method.fields.spacing[between(0, 2)] = std::array{1.0F, 1.0F, 0.7F, 3.0F}[between(0, 3)];
    method.fields.constantScale = between(0, 5) == 0;
    method.relativeError = std::array{0.03F, 0.1F, 0.4F}[between(0, 2)];
    method.splitBoundary = between(0, 3) == 0;
    Thresholds& thresholds = conversion.channels.front().thresholds;
    thresholds.gradient *= method.fields.smoothing < 1 ? 9.1F : 1.0F;
    thresholds.scaleCutoff = between(0, 2) == 0 ? thresholds.scaleFloor / 2 : 0;
    thresholds.intensity = between(0, 3) == 0 ? thresholds.scaleFloor * 2.01F : thresholds.intensity;
    for (int extra = between(0, 5) - 3; extra > 0; --extra) {
        const auto volume = makeBlobs(shape, type, random());
        if (type == VoxelType::Float32) {
            sprinkleNonFinite(*volume, random);
        }
        conversion.channels.push_back({volume, conversion.channels.front().thresholds, extra == 1});
    }
    if (between(0, 3) == 0) {
        conversion.mask = makeVolume(shape, static_cast<VoxelType>(between(0, 2)),
                                     [](int z, int y, int x) { return (z / 7 + y / 9 + x / 11) % 3 * 128; });
    }
    if (seed % 4 != 0) {
        Thresholds& first = conversion.channels.front().thresholds;
        const float unit = first.scaleFloor / 60;
        first.ownNoise = first.seriesNoise = {type == VoxelType::UInt8 ? 0.503F : 2.01F, 100 * unit,
                                              between(0, 1) * 0.7 * unit, 900 * unit};
        first.gradientFollowsNoise = between(0, 1) == 0;
        first.scaleFloorFollowsNoise = between(0, 1) == 0;
        first.guard = std::array{0.0F, 3.0F, 5.5F, 5.5F, 5.5F, 20.0F}[between(0, 5)];
        first.guardOnly = between(0, 1) == 0;
    }
    return conversion;
}

Conversion randomConversionOfAnyKind(unsigned seed) {
    Conversion conversion = randomConversion(seed);
    const Thresholds first = conversion.channels.front().thresholds;
    for (ChannelInput& channel : conversion.channels) {
        channel.thresholds = first;
    }
    conversion.quantize =
        seed % 7 < 2 ? std::optional(0.5F + static_cast<float>(seed % 7) * 3) : std::nullopt;
    conversion.keepsFractions =
        seed % 5 == 1 && conversion.channels.front().volume->type() != VoxelType::Float32;
    return conversion;
}

PassPlan smallestPlan(const Conversion& conversion, int keptLevelsBelowFinest) {
    const Levels levels(conversion.channels.front().volume->shape());
    const int keptLevel = std::max(levels.finest() - keptLevelsBelowFinest, std::min(0, levels.finest() - 2));
    const LevelPlan levelPlan{levels, keptLevel, segmentLength};
    return {levelPlan, std::max(segmentLength, levelPlan.regionAlignment()),
            static_cast<std::size_t>(levels.voxels().x) + 1000, 0};
}

ListedCells::ListedCells(const CellList& cells, const ParticleSet& set)
    : rowEnds(cells.rowEndCount()),
      columns(cells.size()),
      values(set.channelCount, std::vector<std::byte>(cells.size() * bytesPerVoxel(set.type))) {
    // In two parts, as writers read from anywhere.
    const std::size_t rows = rowEnds.size() / 3;
    cells.readRowEnds(0, std::span(rowEnds).first(rows));
    cells.readRowEnds(rows, std::span(rowEnds).subspan(rows));
    const std::size_t first = columns.size() / 3;
    cells.readColumns(0, std::span(columns).first(first));
    cells.readColumns(first, std::span(columns).subspan(first));
    for (int channel = 0; channel < set.channelCount; ++channel) {
        cells.readValues(channel, 0, values[channel]);
    }
}

bool sameBits(const ParticleSet& a, const ParticleSet& b) {
    return ListedCells(*a.particles, a) == ListedCells(*b.particles, b) &&
           ListedCells(*a.tree, a) == ListedCells(*b.tree, b);
}

std::string differenceFromOracle(const Conversion& conversion, const ParticleSet& set) {
    const Levels levels(set.shape);
    const ListedCells particles(*set.particles, set);
    const ListedCells tree(*set.tree, set);
    const std::vector<Cell> particleCells = positionsOf(particles, levels, 1);
    const std::vector<Cell> treeCells = positionsOf(tree, levels, 0);

    std::vector<int> levelOfVoxel(set.shape.count());
    std::vector<int> ancestors(set.shape.count());
    for (const Cell& cell : particleCells) {
        forEachVoxelOf(cell, levels,
                       [&](std::size_t i) { levelOfVoxel[i] += levelOfVoxel[i] == 0 ? cell.level : 99; });
    }
    for (const Cell& cell : treeCells) {
        forEachVoxelOf(cell, levels, [&](std::size_t i) { ancestors[i] += 1 << cell.level; });
    }
    const std::vector<int> expected = oracleLevels(conversion);
    std::size_t disagreements = 0;
    for (std::size_t i = 0; i < expected.size(); ++i) {
        if (levelOfVoxel[i] < 1 || levelOfVoxel[i] > levels.finest() ||
            ancestors[i] != (1 << levelOfVoxel[i]) - 1) {
            return fmt::format("voxel {} is not in exactly one particle under its ancestors", i);
        }
        disagreements += levelOfVoxel[i] != expected[i] ? 1 : 0;
    }
    // Single precision may tip a cell that lies right on a threshold.
    if (disagreements > expected.size() / 1000) {
        return fmt::format("{} of {} voxels are at another level", disagreements, expected.size());
    }
    for (int channel = 0; channel < set.channelCount; ++channel) {
        const Volume& volume = *conversion.channels[channel].volume;
        if (!valuesAreMeans(volume, particleCells, particles.values[channel]) ||
            !valuesAreMeans(volume, treeCells, tree.values[channel])) {
            return fmt::format("a value of channel {} is not the mean of its voxels", channel);
        }
    }
    return {};
}

} // namespace apr::test
