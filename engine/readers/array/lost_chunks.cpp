#include "engine/readers/array/lost_chunks.h"

#include "engine/readers/limits.h"
#include "engine/readers/read_failure.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace apr::readers {
namespace {

bool isSpatial(const Axis& axis) {
    return axis.letter == 'Z' || axis.letter == 'Y' || axis.letter == 'X';
}

/// A stored chunk and the absent one beside it along `axis`.
struct Border {
    std::int64_t stored;
    std::int64_t absent;
    std::size_t axis;
};

class Inquiry {
public:
    Inquiry(const ChunkCensus& census, const Axes& axes, LossClues clues)
        : m_census(census), m_axes(axes), m_clues(clues), m_grid(census.grid()) {}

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
        if (lacksWholeVolume()) {
            return "a whole time point or channel is among them";
        }
        m_fill = readFill();
        if (m_clues.coarser != nullptr && coarserHasMore()) {
            return "its smaller version has data in their place";
        }
        const std::vector<Border> borders = listBorders();
        if (m_clues.coarser == nullptr && endsEarly(borders)) {
            return "its last planes are among them";
        }
        return anyOfSample(borders, [this](const Border& border) { return breaksOff(border); })
                   ? "the image breaks off at their edge"
                   : "";
    }

private:
    /// Each test decodes a chunk or a few, so it is put to an evenly spread sample.
    template <class Item, class Test>
    [[nodiscard]] bool anyOfSample(const std::vector<Item>& items, const Test& test) const {
        constexpr std::int64_t sampledElements = 32 << 20;
        const auto count = std::min<std::size_t>(
            items.size(), std::clamp<std::int64_t>(sampledElements / product(m_census.chunk), 4, 256));
        for (std::size_t i = 0; i < count; ++i) {
            if (test(items[items.size() - 1 - i * items.size() / count])) {
                return true;
            }
        }
        return false;
    }

    /// Of its first time point and channel, and of a bounded part if it is huge.
    [[nodiscard]] std::vector<float> read(const ChunkCensus& level, Region region) const {
        constexpr std::int64_t mostVoxels = 4 << 20;
        const auto voxelBytes = static_cast<std::int64_t>(bytesPerVoxel(level.type));
        std::int64_t count = 1;
        for (std::size_t axis = m_axes.size(); axis-- > 0;) {
            AxisRange& range = region.axes[axis];
            range.count = isSpatial(m_axes[axis]) ? std::min(range.count, mostVoxels / count) : 1;
            range.outStride = count * voxelBytes;
            count *= range.count;
        }
        return visitVoxelType(level.type, [&]<class Voxel>(Voxel) {
            std::vector<Voxel> voxels(count);
            region.out = reinterpret_cast<std::byte*>(voxels.data());
            level.array->read(region);
            return std::vector<float>(voxels.begin(), voxels.end());
        });
    }

    [[nodiscard]] float readFill() const {
        std::int64_t absent = 0;
        while (absent < std::ssize(m_census.stored) && m_census.stored[absent] == absent) {
            ++absent;
        }
        Region corner = m_census.regionOf(absent);
        for (AxisRange& range : corner.axes) {
            range.count = 1;
        }
        return read(m_census, corner).front();
    }

    [[nodiscard]] bool hasData(std::span<const float> voxels) const {
        return std::ranges::any_of(voxels,
                                   [this](float voxel) { return voxel != m_fill && !std::isnan(voxel); });
    }

    [[nodiscard]] bool lacksWholeVolume() const {
        Index volumes = m_grid;
        for (std::size_t axis = 0; axis < m_axes.size(); ++axis) {
            volumes[axis] = isSpatial(m_axes[axis]) ? 1 : volumes[axis];
        }
        std::set<std::int64_t> seen;
        for (const std::int64_t number : m_census.stored) {
            Index position = unravel(number, m_grid);
            std::ranges::transform(position, volumes, position.begin(), std::modulus());
            seen.insert(ravel(position, volumes));
        }
        return std::ssize(seen) < product(volumes);
    }

    [[nodiscard]] std::vector<Border> listBorders() const {
        std::vector<Border> borders;
        std::int64_t stride = 1;
        for (std::size_t axis = m_axes.size(); axis-- > 0; stride *= m_grid[axis]) {
            for (std::size_t i = 0; isSpatial(m_axes[axis]) && i < m_census.stored.size(); ++i) {
                const std::int64_t number = m_census.stored[i];
                for (const std::int64_t step : {-1, 1}) {
                    const std::int64_t place = number / stride % m_grid[axis] + step;
                    if (place >= 0 && place < m_grid[axis] && !m_census.holds(number + step * stride)) {
                        borders.push_back({number, number + step * stride, axis});
                    }
                }
            }
        }
        return borders;
    }

    [[nodiscard]] std::vector<float> readFace(const Border& border) const {
        Region face = m_census.regionOf(border.stored);
        AxisRange& across = face.axes[border.axis];
        across = {border.absent > border.stored ? across.begin + across.count - 1 : across.begin, 1};
        return read(m_census, face);
    }

    /// Whether the last layers of chunks are absent although the last plane before them is not empty.
    [[nodiscard]] bool endsEarly(std::vector<Border> borders) const {
        const std::int64_t perLayer = product(std::span(m_grid).subspan(planeRank(m_axes)));
        const std::int64_t lastLayer = m_census.stored.back() / perLayer;
        std::erase_if(borders, [&](const Border& border) { return border.absent / perLayer <= lastLayer; });
        return anyOfSample(borders, [this](const Border& border) {
            return m_clues.storesEmptyEnd || hasData(readFace(border));
        });
    }

    /// An object's outline seldom runs along a face of a chunk, whereas a camera's background fills it. Short
    /// runs are counted rather than voxels, since most of a photon-counting image is 0.
    [[nodiscard]] bool breaksOff(const Border& border) const {
        const std::vector<float> face = readFace(border);
        const std::size_t run = std::clamp<std::size_t>(face.size() / 16, 1, 32);
        std::size_t covered = 0;
        for (std::size_t first = 0; first + run <= face.size(); first += run) {
            covered += hasData(std::span(face).subspan(first, run)) ? run : 0;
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

    /// Its place in the coarser level, less a margin into which smoothing spreads the data beside it.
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

    /// Only a stored chunk vouches for it: a writer may have stopped at the same place in every level.
    [[nodiscard]] bool isEmptyInCoarser(const Region& region) const {
        const ChunkCensus* coarser = m_clues.coarser;
        const std::optional<Region> interior = coarser != nullptr ? interiorInCoarser(region) : std::nullopt;
        if (!interior) {
            return false;
        }
        bool stored = false;
        forEachChunk(coarser->shape, coarser->chunk, *interior,
                     [&](const ChunkPart& part) { stored = stored || coarser->holds(part.number); });
        return stored && !hasData(read(*coarser, *interior));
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
            return interior && hasData(read(coarser, *interior));
        };
        return anyOfSample(whollyAbsent, showsData) ||
               anyOfSample(absent, [&](std::int64_t number) { return showsData(m_census.regionOf(number)); });
    }

    const ChunkCensus& m_census;
    const Axes& m_axes;
    LossClues m_clues;
    Index m_grid;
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
        fail("{}{}", cause, mayBeSparse ? Shortfall::sparseRemedy : "");
    }
    const std::int64_t planes =
        product(census.shape) / lengthAlong(image.axes, 'Y') / lengthAlong(image.axes, 'X');
    image.shortfall = {rank, census.wholePlanes(rank), planes / leading, std::move(cause), mayBeSparse};
}

} // namespace apr::readers
