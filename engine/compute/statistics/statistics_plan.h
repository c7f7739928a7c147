#pragma once

#include "engine/base/geometry.h"
#include "engine/base/voxel_type.h"
#include "engine/compute/statistics/moments.h"

#include <span>
#include <vector>

namespace apr {

/// Where the values of a 1D, 2D or 3D view lie. Strides count values, and may be negative.
struct StridedLayout {
    VoxelType type = VoxelType::Float32;
    Shape shape;
    std::int64_t planeStride = 0;
    std::int64_t rowStride = 0;
    std::int64_t columnStride = 1;

    bool operator==(const StridedLayout&) const = default;

    [[nodiscard]] static StridedLayout packed(VoxelType type, Shape shape) {
        return {type, shape, std::int64_t{shape.y} * shape.x, shape.x, 1};
    }

    /// Of the value with this row-major index.
    [[nodiscard]] APR_HOST_DEVICE std::int64_t offset(std::int64_t index) const {
        const std::int64_t row = index / shape.x;
        return row / shape.y * planeStride + row % shape.y * rowStride + index % shape.x * columnStride;
    }

    /// Whether `length` values from row-major index `first` on follow each other in memory.
    [[nodiscard]] APR_HOST_DEVICE bool adjacent(std::int64_t first, int length) const {
        const std::int64_t last = first + length - 1;
        const std::int64_t plane = std::int64_t{shape.y} * shape.x;
        return (columnStride == 1 || shape.x == 1) &&
               (rowStride == shape.x || shape.y == 1 || first / shape.x == last / shape.x) &&
               (planeStride == plane || first / plane == last / plane);
    }
};

enum class Batching : std::uint8_t { Whole, PerPlane };

/// What to compute: the moments of each item, which is the whole view or one plane of it.
struct StatisticsTask {
    StridedLayout layout;
    Batching batching = Batching::Whole;
    Rejection rejection;

    [[nodiscard]] APR_HOST_DEVICE int itemCount() const {
        return batching == Batching::PerPlane ? layout.shape.z : 1;
    }
    [[nodiscard]] APR_HOST_DEVICE std::int64_t itemLength() const {
        return layout.shape.count() / itemCount();
    }
    [[nodiscard]] APR_HOST_DEVICE std::int64_t chunksPerItem() const {
        return divideUp<std::int64_t>(itemLength(), momentChunkLength);
    }
    /// Of the chunk that begins at an item's value number `start`.
    [[nodiscard]] APR_HOST_DEVICE int chunkLength(std::int64_t start) const {
        return itemLength() - start < momentChunkLength ? static_cast<int>(itemLength() - start)
                                                        : momentChunkLength;
    }

    /// Throws SettingsError for an empty view, negative rounds or fewer deviations than 1.
    void validate() const;

    bool operator==(const StatisticsTask&) const = default;
};

/// Robust mean and standard deviation on the CPU, with the bits of CudaStatisticsPlan.
/// A plan owns its scratch memory and serves one run at a time.
class StatisticsPlan {
public:
    explicit StatisticsPlan(const StatisticsTask& task);

    /// `values` points at the view's first value. Gives one result per item, valid until the next run.
    /// Works on the calling thread's oneTBB arena.
    [[nodiscard]] std::span<const Moments> run(const void* values);

private:
    template <class Value>
    [[nodiscard]] Moments measureItem(const Value* values, int item);

    StatisticsTask m_task;
    std::vector<Moments> m_chunks;
    std::vector<Moments> m_results;
};

/// Merges `parts`, of which there is at least one, in the binary tree of moments.h. It overwrites them.
[[nodiscard]] Moments mergeInTree(std::span<Moments> parts);

} // namespace apr
