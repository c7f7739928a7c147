#include "engine/readers/array/chunk_census.h"

#include <algorithm>

namespace apr::readers {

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

} // namespace apr::readers
