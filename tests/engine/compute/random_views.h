#pragma once

#include "engine/compute/statistics/statistics_plan.h"
#include "tests/support/test_volumes.h"

#include <array>
#include <random>

namespace apr::test {

/// A packed, cropped, thinned or reversed view of noise with outliers, and a task on it.
struct RandomView {
    explicit RandomView(unsigned seed) {
        std::mt19937 random(seed);
        const auto type = static_cast<VoxelType>(seed % 3);
        const std::array<Shape, 7> shapes{{{1, 1, 1},
                                           {1, 1, 16385},
                                           {1, 131, 257},
                                           {7, 33, 129},
                                           {3, 128, 256},
                                           {40, 3, 1},
                                           {2, 2, 40001}}};
        const Shape shape = shapes[random() % shapes.size()];
        const int gap = random() % 2 == 0 ? 0 : 3;
        const int step = random() % 3 == 0 ? 2 : 1;
        const Shape stored{shape.z, shape.y + gap, shape.x * step + gap};
        std::normal_distribution noise(100.0, 9.0);
        // Some floats are subnormal, which a card that flushes them would get wrong.
        const double unit = type == VoxelType::Float32 && seed % 4 == 0 ? 1e-41 : 1;
        storage = makeVolume(stored, type, [&](int, int, int) {
            const unsigned chance = random() % 100;
            return chance == 0 && type == VoxelType::Float32 ? NAN
                                                             : unit * noise(random) * (chance < 3 ? 40 : 1);
        });
        task = {{type, shape, std::int64_t{stored.y} * stored.x, stored.x, step},
                random() % 2 == 0 ? Batching::Whole : Batching::PerPlane,
                {random() % 2 == 0 ? 3 : 2.5, std::array{0, 1, 30}[random() % 3]}};
        first = gap;
        if (random() % 4 == 0) {
            first += (shape.x - 1) * step;
            task.layout.columnStride = -step;
        }
    }

    [[nodiscard]] std::size_t firstByte() const { return first * bytesPerVoxel(storage->type()); }

    std::shared_ptr<const MemoryVolume> storage;
    /// The stored value at which the view begins.
    int first = 0;
    StatisticsTask task;
};

} // namespace apr::test
