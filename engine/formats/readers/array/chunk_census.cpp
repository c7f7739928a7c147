#include "engine/formats/readers/array/chunk_census.h"

#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/read_failure.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace apr::readers {
namespace {

bool isSpatial(const Axis& axis) {
    return axis.letter == 'Z' || axis.letter == 'Y' || axis.letter == 'X';
}

class Inquiry {
public:
    Inquiry(const ChunkCensus& census, const Axes& axes, LossClues clues)
        : m_census(census), m_axes(axes), m_clues(clues) {}

    [[nodiscard]] std::string_view findLoss() {
        if (!m_census.damage.empty()) {
            return m_census.damage;
        }
        if (m_census.stored.empty()) {
            return "nothing was written";
        }
        if (m_clues.coarser != nullptr && m_clues.coarser->stored.empty()) {
            return "its smaller versions were never written";
        }
        if (m_census.lacksWholeVolume(m_axes)) {
            return "a whole time point or channel is among them";
        }
        m_fill = m_census.fillValue(m_axes);
        if (m_clues.coarser != nullptr && coarserHasMore()) {
            return "its smaller version has data in their place";
        }
        const std::vector<Border> borders = m_census.borders(m_axes);
        if (endsEarly(borders)) {
            return "its last planes are among them";
        }
        return std::ranges::any_of(sampleOf(borders),
                                   [this](const Border& border) { return breaksOff(border); })
                   ? "the image breaks off at their edge"
                   : "";
    }

private:
    /// Looking at an item decodes a chunk or a few, so only an evenly spread sample is looked at.
    template <class Item>
    [[nodiscard]] std::vector<Item> sampleOf(const std::vector<Item>& items) const {
        constexpr std::int64_t sampledElements = 32 << 20;
        const auto count = std::min<std::size_t>(
            items.size(), std::clamp<std::int64_t>(sampledElements / product(m_census.chunk), 4, 256));
        std::vector<Item> sample;
        for (std::size_t i = 0; i < count; ++i) {
            sample.push_back(items[items.size() - 1 - i * items.size() / count]);
        }
        return sample;
    }

    [[nodiscard]] std::int64_t countData(std::span<const float> voxels) const {
        return std::ranges::count_if(voxels,
                                     [this](float voxel) { return voxel != m_fill && !std::isnan(voxel); });
    }

    /// How many voxels with data all `items` have, from a sample.
    template <class Item, class Read>
    [[nodiscard]] double estimateData(const std::vector<Item>& items, const Read& voxelsOf) const {
        const std::vector<Item> sample = sampleOf(items);
        double count = 0;
        for (const Item& item : sample) {
            count += static_cast<double>(countData(voxelsOf(item)) * std::ssize(items)) /
                     static_cast<double>(sample.size());
        }
        return count;
    }

    [[nodiscard]] std::vector<float> readFace(const Border& border) const {
        Region face = m_census.regionOf(border.stored);
        AxisRange& across = face.axes[border.axis];
        across = {border.absent > border.stored ? across.begin + across.count - 1 : across.begin, 1};
        return m_census.read(face, m_axes);
    }

    /// Whether the last layers of chunks are absent although the image has not tapered off before them.
    [[nodiscard]] bool endsEarly(std::vector<Border> borders) const {
        constexpr double taperedShare = 1.0 / 8;
        const Index grid = m_census.grid();
        const std::int64_t perLayer = product(std::span(grid).subspan(planeRank(m_axes)));
        const std::int64_t lastLayer = m_census.stored.back() / perLayer;
        std::erase_if(borders, [&](const Border& border) { return border.absent / perLayer <= lastLayer; });
        if (borders.empty() || m_clues.storesEmptyEnd) {
            return !borders.empty();
        }
        const double inLastPlane = estimateData(borders, [this](const Border& border) {
            return isEmptyInCoarser(m_census.regionOf(border.absent)) ? std::vector<float>()
                                                                      : readFace(border);
        });
        const auto readChunk = [this](std::int64_t number) {
            return m_census.read(m_census.regionOf(number), m_axes);
        };
        const std::int64_t planes =
            (lastLayer - m_census.stored.front() / perLayer + 1) * m_census.chunk[borders.front().axis];
        return inLastPlane > 0 && inLastPlane * static_cast<double>(planes) >
                                      taperedShare * estimateData(m_census.stored, readChunk);
    }

    /// An object's outline seldom runs along a face of a chunk, whereas a camera's background fills it. Short
    /// runs are counted rather than voxels, since most of a photon-counting image is 0.
    [[nodiscard]] bool breaksOff(const Border& border) const {
        const std::vector<float> face = readFace(border);
        const std::size_t run = std::clamp<std::size_t>(face.size() / 16, 1, 32);
        std::size_t covered = 0;
        for (std::size_t first = 0; first + run <= face.size(); first += run) {
            covered += countData(std::span(face).subspan(first, run)) > 0 ? run : 0;
        }
        return 2 * covered > face.size() && !isEmptyInCoarser(m_census.regionOf(border.absent));
    }

    [[nodiscard]] static Region rescaled(Region region, const Index& from, const Index& to) {
        for (std::size_t axis = 0; axis < from.size(); ++axis) {
            AxisRange& range = region.axes[axis];
            const std::int64_t begin = range.begin * to[axis] / from[axis];
            range = {begin, divideUp((range.begin + range.count) * to[axis], from[axis]) - begin};
        }
        return region;
    }

    /// The chunk's place in the coarser level, less a margin into which smoothing spreads the data beside it.
    [[nodiscard]] std::optional<Region> interiorInCoarser(const Region& region) const {
        constexpr std::int64_t margin = 3;
        Region interior = rescaled(region, m_census.shape, m_clues.coarser->shape);
        for (std::size_t axis = 0; axis < m_axes.size(); ++axis) {
            if (AxisRange& range = interior.axes[axis];
                m_clues.coarser->shape[axis] != m_census.shape[axis]) {
                range = {range.begin + margin, range.count - 2 * margin};
            }
        }
        return interior.elements() > 0 ? std::optional(interior) : std::nullopt;
    }

    /// The coarser level counts only where its own chunk is stored, since a writer may have stopped at the
    /// same place in every level.
    [[nodiscard]] bool isEmptyInCoarser(const Region& region) const {
        const ChunkCensus* coarser = m_clues.coarser;
        const std::optional<Region> interior = coarser != nullptr ? interiorInCoarser(region) : std::nullopt;
        if (!interior) {
            return false;
        }
        bool stored = false;
        forEachChunk(coarser->shape, coarser->chunk, *interior,
                     [&](const ChunkPart& part) { stored = stored || coarser->holds(part.number); });
        return stored && countData(coarser->read(*interior, m_axes)) == 0;
    }

    [[nodiscard]] bool coarserHasMore() const {
        const ChunkCensus& coarser = *m_clues.coarser;
        std::vector<Region> whollyAbsent;
        Index absent;
        for (const std::int64_t number : coarser.stored) {
            const Region below = rescaled(coarser.regionOf(number), coarser.shape, m_census.shape);
            bool anyStored = false;
            forEachChunk(m_census.shape, m_census.chunk, below, [&](const ChunkPart& part) {
                m_census.holds(part.number) ? void(anyStored = true) : absent.push_back(part.number);
            });
            if (!anyStored) {
                whollyAbsent.push_back(below);
            }
        }
        const auto showsData = [&](const Region& region) {
            const std::optional<Region> interior = interiorInCoarser(region);
            return interior && countData(coarser.read(*interior, m_axes)) > 0;
        };
        return std::ranges::any_of(sampleOf(whollyAbsent), showsData) ||
               std::ranges::any_of(sampleOf(absent),
                                   [&](std::int64_t number) { return showsData(m_census.regionOf(number)); });
    }

    const ChunkCensus& m_census;
    const Axes& m_axes;
    LossClues m_clues;
    float m_fill = 0;
};

/// Other levels say too little to be worth the time.
bool isComparable(const ChunkCensus& coarser, const ChunkCensus& census) {
    constexpr std::int64_t mostChunksBelowOne = 512;
    if (!std::ranges::equal(coarser.shape, census.shape, std::less_equal())) {
        return false;
    }
    Index below;
    for (std::size_t axis = 0; axis < census.shape.size(); ++axis) {
        const std::int64_t covered =
            std::min(coarser.chunk[axis], coarser.shape[axis]) * census.shape[axis] / coarser.shape[axis];
        below.push_back(divideUp(covered, census.chunk[axis]));
    }
    return product(below) <= mostChunksBelowOne;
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

std::string whyChunksAreLost(const ChunkCensus& census, const Axes& axes, LossClues clues) {
    if (census.absentCount() == 0) {
        return {};
    }
    if (clues.coarser != nullptr && !clues.coarser->stored.empty() && !isComparable(*clues.coarser, census)) {
        clues.coarser = nullptr;
    }
    const std::string_view reason = Inquiry(census, axes, clues).findLoss();
    return reason.empty() ? std::string()
                          : fmt::format("it lacks {} of its {} chunks: {}", census.absentCount(),
                                        product(census.grid()), reason);
}

void accountForAbsentChunks(StoredImage& image, const ChunkCensus& census, LossClues clues,
                            const SourceOptions& options) {
    const bool mayBeSparse = census.damage.empty();
    std::string cause = options.sparse && mayBeSparse ? "" : whyChunksAreLost(census, image.axes, clues);
    if (cause.empty()) {
        if (census.absentCount() > 0) {
            image.description.notes.push_back(
                fmt::format("{} of its {} chunks are not stored, and are taken to be empty.",
                            census.absentCount(), product(census.grid())));
        }
        return;
    }
    const std::size_t rank = planeRank(image.axes);
    const std::int64_t leading = product(std::span(census.shape).first(rank));
    if (leading > limits::planes) {
        throw ReadFailure(cause, mayBeSparse ? Remedy::AcceptSparse : Remedy::None);
    }
    const std::int64_t planes =
        product(census.shape) / lengthAlong(image.axes, 'Y') / lengthAlong(image.axes, 'X');
    image.shortfall = {rank, census.wholePlanes(rank), planes / leading, std::move(cause), mayBeSparse};
}

} // namespace apr::readers
