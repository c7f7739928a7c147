#include "engine/formats/readers/array/region.h"

#include "engine/base/geometry.h"
#include "engine/formats/readers/array/narrowing_tally.h"

#include <tbb/parallel_for_each.h>
#include <tbb/task_arena.h>

#include <limits>

namespace apr::readers {

std::int64_t product(std::span<const std::int64_t> lengths) {
    constexpr std::int64_t largest = std::numeric_limits<std::int64_t>::max();
    std::int64_t total = 1;
    for (const std::int64_t length : lengths) {
        total = length <= 0 ? 0 : total > largest / length ? largest : total * length;
    }
    return total;
}

Index unravel(std::int64_t flat, const Index& shape) {
    Index position(shape.size());
    for (std::size_t axis = shape.size(); axis-- > 0; flat /= shape[axis]) {
        position[axis] = flat % shape[axis];
    }
    return position;
}

std::int64_t ravel(const Index& position, const Index& shape) {
    std::int64_t flat = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        flat = flat * shape[axis] + position[axis];
    }
    return flat;
}

std::int64_t Region::elements() const {
    std::int64_t count = 1;
    for (const AxisRange& range : axes) {
        count *= std::max<std::int64_t>(0, range.count);
    }
    return count;
}

Index chunkCounts(const Index& shape, const Index& chunk) {
    Index counts(shape.size());
    std::ranges::transform(shape, chunk, counts.begin(),
                           [](std::int64_t length, std::int64_t side) { return divideUp(length, side); });
    return counts;
}

void forEachChunk(const Index& shape, const Index& chunk, const Region& region,
                  const std::function<void(const ChunkPart&)>& visit) {
    const std::size_t rank = shape.size();
    const Index grid = chunkCounts(shape, chunk);
    Index touched(rank);
    for (std::size_t axis = 0; axis < rank; ++axis) {
        const AxisRange& range = region.axes[axis];
        touched[axis] = divideUp(range.begin + range.count, chunk[axis]) - range.begin / chunk[axis];
    }
    ChunkPart part{.position = {}, .region = region};
    for (std::int64_t i = 0, count = product(touched); i < count; ++i) {
        part.position = unravel(i, touched);
        part.region.out = region.out;
        part.chunkElements = 1;
        for (std::size_t axis = 0; axis < rank; ++axis) {
            const AxisRange& range = region.axes[axis];
            part.position[axis] += range.begin / chunk[axis];
            const std::int64_t origin = part.position[axis] * chunk[axis];
            const std::int64_t begin = std::max(origin, range.begin);
            const std::int64_t end = std::min(origin + chunk[axis], range.begin + range.count);
            part.region.axes[axis] = {begin - origin, end - begin, range.outStride};
            part.region.out += (begin - range.begin) * range.outStride;
            part.chunkElements *= std::min(chunk[axis], shape[axis] - origin);
        }
        part.number = ravel(part.position, grid);
        visit(part);
    }
}

void forEachChunkInParallel(const Index& shape, const Index& chunk, const Region& region,
                            const std::function<void(const ChunkPart&)>& visit) {
    constexpr std::int64_t elementsWorthATask = 1 << 16;
    if (product(chunk) < elementsWorthATask || region.isPrefetch()) {
        forEachChunk(shape, chunk, region, visit);
        return;
    }
    std::vector<ChunkPart> parts;
    forEachChunk(shape, chunk, region, [&](const ChunkPart& part) { parts.push_back(part); });
    NarrowingTally* const tally = NarrowingTally::Scope::current();
    // Without isolation, a thread that waits here could start another read while it holds its caller's
    // buffer.
    tbb::this_task_arena::isolate([&] {
        tbb::parallel_for_each(parts, [&](const ChunkPart& part) {
            const NarrowingTally::Scope scope(tally);
            visit(part);
            publishVoxels();
        });
    });
}

void forEachSubarray(const Index& leading, const Region& region,
                     const std::function<void(std::int64_t number, const Region&)>& visit) {
    Region rest{{region.axes.begin() + std::ssize(leading), region.axes.end()}};
    forEachChunk(leading, Index(leading.size(), 1), region, [&](const ChunkPart& part) {
        rest.out = part.region.out;
        visit(part.number, rest);
    });
}

} // namespace apr::readers
