#include "engine/tuning/preview/stack_view.h"

#include <bit>
#include <cmath>

namespace apr {
namespace {

constexpr int smallestTileSide = 128;
/// On two cores, a tile of the CPU's takes about half a second.
constexpr Shape largestCpuTile{512, 1024, 1024};
constexpr Shape largestCardTile{512, 2048, 2048};
/// Beside the whole stack, tiles only bridge the wait for it.
constexpr std::size_t mostTilesBesideWhole = 8;
constexpr std::size_t mostTiles = 256;
/// Fewer are smoothed so soon that parts would only flicker.
constexpr std::int64_t quickVoxels = std::int64_t{1} << 27;

bool isField(Quantity quantity) {
    return quantity == Quantity::Gradient || quantity == Quantity::Intensity || quantity == Quantity::Scale;
}

/// Whether the crop holds what takes long: the fields that the request needs, or else the voxels.
bool isPrepared(const CachedCrop& crop, const LatticeRequest& request, const Recipe& recipe) {
    if (isField(request.quantity)) {
        return crop.hasFields(request.channel, recipe.method.fields);
    }
    for (int channel = 0; channel < std::ssize(recipe.steering); ++channel) {
        // The guard alone is quick enough, once its voxels are there.
        if (recipe.needsFields(channel) ? !crop.hasFields(channel, recipe.method.fields)
                                        : recipe.steering[channel] && !crop.hasVoxels(channel)) {
            return false;
        }
    }
    return true;
}

/// About how many voxels are smoothed for these tiles, with their halos.
std::int64_t workOf(std::span<const Box> regions, Shape stack) {
    constexpr int usualHalo = 56;
    std::int64_t voxels = 0;
    for (const Box& region : regions) {
        const Box grown{region.z.grown(usualHalo), region.y.grown(usualHalo), {0, stack.x}};
        voxels += intersection(grown, CropGeometry::tile(stack, region).crop).shape().count();
    }
    return voxels;
}

/// Thin across a cut, and along it about as large as the view, as far as the memory allows.
Shape tileShapeFor(const LatticeRequest& request, const StackSample& sample) {
    const Box view = request.lattice.bounds();
    const StackInput& input = sample.input();
    const Shape stack = input.shape();
    const std::size_t bytes = sample.spareBytes() / 3 * 2;
    const int thickestCut = request.peaks ? segmentLength : 1;
    const auto along = [thickestCut](Range range, int largest) {
        const auto side = static_cast<int>(std::bit_ceil(static_cast<unsigned>(range.size())));
        return range.size() <= thickestCut ? segmentLength : std::clamp(side, 2 * smallestTileSide, largest);
    };
    const Shape limit = input.backend().isGpu() ? largestCardTile : largestCpuTile;
    Shape shape{along(view.z, limit.z), along(view.y, limit.y), along(view.x, limit.x)};
    for (;;) {
        // A tile in the middle has its halo on all sides.
        const Box middle{
            {stack.z / 2, stack.z / 2 + 1}, {stack.y / 2, stack.y / 2 + 1}, {stack.x / 2, stack.x / 2 + 1}};
        const CropGeometry geometry = CropGeometry::tile(stack, boxesMeeting(middle, shape, stack).front());
        const CropMemory needed = memoryOf(input, geometry);
        // Halos cost most along x, so tiles stay twice as wide as tall.
        int& longest = shape.x > 2 * std::max(shape.y, shape.z) ? shape.x
                       : shape.y >= shape.z                     ? shape.y
                                                                : shape.z;
        if (needed.held + needed.passing <= bytes || longest <= smallestTileSide) {
            return shape;
        }
        longest /= 2;
    }
}

/// A tile that is soon computed.
Box middleOf(const LatticeRequest& request, const StackSample& sample) {
    static constexpr int longestSide = 512;
    const auto along = [](Range range, int affordable, int length) {
        const int half = std::min(longestSide, affordable) / 2;
        const int middle = (range.begin + range.end) / 2;
        const Range near = range.clippedTo({middle - half, middle + half});
        return Range{near.begin / segmentLength * segmentLength,
                     std::min(roundUp(near.end, segmentLength), length)};
    };
    const Box view = request.lattice.bounds();
    const Shape stack = sample.input().shape();
    const Shape tile = tileShapeFor(request, sample);
    // Where wide rows are decoded whole, it has fewer of them.
    const int decodedColumns = sample.input().volume(request.channel)->chunkShape().x;
    const int rows = std::min(std::max(longestSide * longestSide / decodedColumns, smallestTileSide), tile.y);
    return {along(view.z, tile.z, stack.z), along(view.y, rows, stack.y), along(view.x, tile.x, stack.x)};
}

} // namespace

StackView::StackView(StackSample& sample) : m_sample(sample) {
    sample.input().smoothedParts = [this](int channel, const FieldParameters& parameters) {
        std::vector<SmoothedPart> parts;
        for (const CachedCrop& kept : m_tiles) {
            if (const auto part = kept.smoothedPart(channel, parameters)) {
                parts.push_back(*part);
            }
        }
        return parts;
    };
}

StackView::~StackView() {
    m_sample.input().smoothedParts = nullptr;
}

bool StackView::isWholeQuick(const LatticeRequest& request, const Recipe& recipe) const {
    constexpr std::int64_t smallStackVoxels = std::int64_t{1} << 24;
    const CachedCrop& whole = *m_sample.whole();
    const StackInput& input = m_sample.input();
    return isPrepared(whole, request, recipe) || input.shape().count() <= smallStackVoxels ||
           (input.backend().isGpu() && whole.hasVoxels(request.channel));
}

bool StackView::isReady(const Box& region, const LatticeRequest& request, const Recipe& recipe) const {
    return std::ranges::any_of(m_tiles, [&](const CachedCrop& kept) {
        return kept.geometry().region == region && isPrepared(kept, request, recipe);
    });
}

CropMemory StackView::tileMemory(const Box& region) const {
    return memoryOf(m_sample.input(), CropGeometry::tile(m_sample.input().shape(), region));
}

std::vector<Box> StackView::regionsFor(const LatticeRequest& request, const Recipe& recipe) const {
    const Box view = request.lattice.bounds();
    for (const CachedCrop& kept : m_tiles) {
        if (intersection(view, kept.geometry().region) == view && isPrepared(kept, request, recipe)) {
            return {kept.geometry().region};
        }
    }
    std::vector<Box> regions = boxesMeeting(view, tileShapeFor(request, m_sample), m_sample.input().shape());
    std::erase_if(regions, [&](const Box& region) { return request.lattice.indicesIn(region).empty(); });
    std::ranges::stable_sort(regions, {}, [&](const Box& region) {
        const auto offset = [](Range a, Range b) { return a.begin + a.end - b.begin - b.end; };
        return std::hypot(offset(region.z, view.z), offset(region.y, view.y), offset(region.x, view.x));
    });
    // The ready ones go first, before others push them out.
    std::ranges::stable_partition(regions,
                                  [&](const Box& region) { return isReady(region, request, recipe); });
    return regions;
}

bool StackView::fitTogether(const std::vector<Box>& regions) const {
    std::size_t bytes = tileMemory(regions.front()).passing;
    for (const Box& region : regions) {
        bytes += tileMemory(region).held;
    }
    return regions.size() == 1 ||
           (bytes <= m_sample.spareBytes() &&
            regions.size() <= (m_sample.whole() != nullptr ? mostTilesBesideWhole : mostTiles));
}

std::size_t StackView::freeBytes() const {
    std::size_t bytes = m_sample.spareBytes();
    for (const CachedCrop& kept : m_tiles) {
        bytes -= std::min(bytes, tileMemory(kept.geometry().region).held);
    }
    return bytes;
}

CachedCrop& StackView::tile(const Box& region) {
    StackInput& input = m_sample.input();
    CropGeometry geometry = CropGeometry::tile(input.shape(), region);
    CachedCrop* whole = m_sample.whole();
    const bool borrows = whole != nullptr && whole->hasVoxels(0) && geometry.crop.x.size() == input.shape().x;
    if (borrows) {
        geometry.crop = Box::whole(input.shape());
    }
    const auto kept = std::ranges::find(m_tiles, geometry, &CachedCrop::geometry);
    if (kept != m_tiles.end()) {
        m_tiles.splice(m_tiles.begin(), m_tiles, kept);
        return m_tiles.front();
    }
    m_tiles.remove_if([&](const CachedCrop& older) { return older.geometry().region == region; });
    const CropMemory needed = tileMemory(region);
    std::size_t bytes = needed.held + needed.passing;
    std::size_t count = 1;
    m_tiles.remove_if([&](const CachedCrop& older) {
        bytes += tileMemory(older.geometry().region).held;
        return bytes > m_sample.spareBytes() ||
               ++count > (whole != nullptr ? mostTilesBesideWhole : mostTiles);
    });
    return m_tiles.emplace_front(input, geometry, Volumes(), borrows ? whole : nullptr);
}

void StackView::pickFromTile(const Box& region, const LatticeRequest& request, const Recipe& recipe,
                             std::vector<float>& values, const RunControl& control) {
    const Box indices = request.lattice.indicesIn(region);
    values.resize(request.lattice.shape().count(), NAN);
    if (indices.empty()) {
        return;
    }
    LatticeRequest part = request;
    part.lattice = request.lattice.part(indices);
    placeValues(tile(region).valuesAt(part, recipe, control), indices, request.lattice.shape(), values);
}

StackView::Overview& StackView::overviewFor(const LatticeRequest& request, const Recipe& recipe,
                                            const std::vector<Box>& regions) {
    const Lattice& points = request.lattice;
    Overview& overview = m_overviews[{request.channel, points.z.count == 1   ? 0
                                                       : points.y.count == 1 ? 1
                                                                             : 2}];
    LatticeRequest each = request;
    each.quantity = Quantity::Voxel;
    const bool serves = recipe == overview.recipe ||
                        (isField(request.quantity) && recipe.method.fields == overview.recipe.method.fields);
    if (overview.values.empty() || each != overview.request || !serves) {
        overview = {each, recipe, regions.size(), regions, {}};
    }
    return overview;
}

void StackView::advance(Overview& overview, std::size_t count, const RunControl& control) {
    std::vector<Box>& left = overview.regionsLeft;
    for (; overview.regionCount - left.size() < count; left.erase(left.begin())) {
        const RunControl part = partOf(control, overview.regionCount - left.size(), overview.regionCount);
        LatticeRequest each = overview.request;
        for (const Quantity quantity :
             {Quantity::Gradient, Quantity::Intensity, Quantity::Scale, Quantity::Level, Quantity::Value}) {
            each.quantity = quantity;
            if (isField(quantity) || !overview.recipe.steering.empty()) {
                pickFromTile(left.front(), each, overview.recipe, overview.values[quantity], part);
            }
        }
    }
}

LatticeValues StackView::valuesAt(const LatticeRequest& request, const Recipe& recipe,
                                  const RunControl& control, int parts) {
    CachedCrop* whole = m_sample.whole();
    if (request.quantity == Quantity::Voxel) {
        const bool held = whole != nullptr && whole->hasVoxels(request.channel);
        return {held ? whole->valuesAt(request, recipe, control)
                     : readLattice(*m_sample.input().volume(request.channel), request.lattice, {}, control)};
    }
    if (whole != nullptr && (request.peaks || isWholeQuick(request, recipe))) {
        return {whole->valuesAt(request, recipe, control)};
    }
    const Shape stack = m_sample.input().shape();
    const std::vector<Box> regions = regionsFor(request, recipe);
    Overview* overview =
        request.peaks || fitTogether(regions) ? nullptr : &overviewFor(request, recipe, regions);
    const auto isDone = [&](const Box& region) { return isReady(region, request, recipe); };
    const std::span<const Box> left =
        overview != nullptr ? std::span<const Box>(overview->regionsLeft)
                            : std::span(std::ranges::find_if_not(regions, isDone), regions.end());
    const std::size_t total = overview != nullptr ? overview->regionCount : regions.size();
    const std::size_t done = total - left.size();

    // The count needs the whole stack anyway. It takes over the tiles' smoothing, but not their other work.
    const bool usesWhole = whole != nullptr && 3 * workOf(left, stack) > stack.count();
    const bool isQuick =
        (usesWhole ? stack.count() : workOf(left, stack)) * m_sample.input().channelCount() <= quickVoxels;
    LatticeValues result{{}, true};
    if (parts == 1 && !isQuick && (usesWhole || done == 0)) {
        const Box middle = middleOf(request, m_sample);
        pickFromTile(middle, request, recipe, result.values, control);
        result.unfinished = intersection(middle, request.lattice.bounds()) != request.lattice.bounds();
        return result;
    }
    if (usesWhole) {
        return {whole->valuesAt(request, recipe, control)};
    }
    const std::size_t count = isQuick ? total : std::clamp<std::size_t>(parts - 1, done, total);
    if (overview != nullptr) {
        advance(*overview, count, control);
        result.values = overview->values.at(request.quantity);
    }
    for (std::size_t index = 0; overview == nullptr && index < count; ++index) {
        pickFromTile(regions[index], request, recipe, result.values, partOf(control, index, count));
    }
    result.unfinished = count < total;
    if (result.unfinished && isDone(middleOf(request, m_sample))) {
        pickFromTile(middleOf(request, m_sample), request, recipe, result.values, control);
    }
    return result;
}

} // namespace apr
