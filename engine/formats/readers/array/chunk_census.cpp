#include "engine/formats/readers/array/chunk_census.h"

#include <algorithm>
#include <set>

namespace apr::readers {
namespace {

bool isSpatial(const Axis& axis) {
    return axis.letter == 'Z' || axis.letter == 'Y' || axis.letter == 'X';
}

} // namespace

bool ChunkCensus::holds(std::int64_t number) const {
    return std::ranges::binary_search(stored, number);
}

Region ChunkCensus::regionOf(std::int64_t number) const {
    const Index position = unravel(number, grid());
    Region region;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const std::int64_t begin = position[axis] * chunk[axis];
        region.axes.push_back({begin, std::min(chunk[axis], shape[axis] - begin)});
    }
    return region;
}

std::vector<bool> ChunkCensus::wholePlanes(std::size_t rank) const {
    const Index planes(shape.begin(), shape.begin() + static_cast<std::ptrdiff_t>(rank));
    const Index counts = grid();
    const std::int64_t perLayer = product(std::span(counts).subspan(rank));
    std::vector<bool> whole(product(planes));
    for (std::int64_t i = 0; perLayer <= std::ssize(stored) - i; ++i) {
        if (stored[i] % perLayer == 0 && stored[i + perLayer - 1] == stored[i] + perLayer - 1) {
            forEachSubarray(planes, regionOf(stored[i]),
                            [&](std::int64_t plane, const Region&) { whole[plane] = true; });
        }
    }
    return whole;
}

std::vector<float> ChunkCensus::read(Region region, const Axes& axes) const {
    constexpr std::int64_t mostVoxels = 4 << 20;
    const auto voxelBytes = static_cast<std::int64_t>(bytesPerVoxel(type));
    std::int64_t count = 1;
    for (std::size_t axis = axes.size(); axis-- > 0;) {
        AxisRange& range = region.axes[axis];
        range.count = isSpatial(axes[axis]) ? std::min(range.count, mostVoxels / count) : 1;
        range.outStride = count * voxelBytes;
        count *= range.count;
    }
    return visitVoxelType(type, [&]<class Voxel>(Voxel) {
        std::vector<Voxel> voxels(count);
        region.out = reinterpret_cast<std::byte*>(voxels.data());
        array->read(region);
        return std::vector<float>(voxels.begin(), voxels.end());
    });
}

float ChunkCensus::fillValue(const Axes& axes) const {
    std::int64_t absent = 0;
    while (absent < std::ssize(stored) && stored[absent] == absent) {
        ++absent;
    }
    Region corner = regionOf(absent);
    for (AxisRange& range : corner.axes) {
        range.count = 1;
    }
    return read(corner, axes).front();
}

bool ChunkCensus::lacksWholeVolume(const Axes& axes) const {
    const Index counts = grid();
    Index volumes = counts;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        volumes[axis] = isSpatial(axes[axis]) ? 1 : volumes[axis];
    }
    std::set<std::int64_t> seen;
    for (const std::int64_t number : stored) {
        Index position = unravel(number, counts);
        std::ranges::transform(position, volumes, position.begin(), std::modulus());
        seen.insert(ravel(position, volumes));
    }
    return std::ssize(seen) < product(volumes);
}

std::vector<Border> ChunkCensus::borders(const Axes& axes) const {
    const Index counts = grid();
    std::vector<Border> found;
    std::int64_t stride = 1;
    for (std::size_t axis = axes.size(); axis-- > 0; stride *= counts[axis]) {
        for (std::size_t i = 0; isSpatial(axes[axis]) && i < stored.size(); ++i) {
            const std::int64_t number = stored[i];
            for (const std::int64_t step : {-1, 1}) {
                const std::int64_t place = number / stride % counts[axis] + step;
                if (place >= 0 && place < counts[axis] && !holds(number + step * stride)) {
                    found.push_back({number, number + step * stride, axis});
                }
            }
        }
    }
    return found;
}

} // namespace apr::readers
