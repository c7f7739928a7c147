#include "engine/tuning/preview/stack_view.h"

#include "engine/tuning/preview/lattice_reading.h"

namespace apr {
namespace {

constexpr int smallestTileSide = 128;
constexpr Shape largestTile{512, 2048, 2048};

bool isField(Quantity quantity) {
    return quantity == Quantity::Gradient || quantity == Quantity::Intensity || quantity == Quantity::Scale;
}

/// The length of the stack across a cut; 0 if the points are no cut.
int depthAcross(const Lattice& lattice, Shape stack) {
    return lattice.z.count == 1   ? stack.z
           : lattice.y.count == 1 ? stack.y
           : lattice.x.count == 1 ? stack.x
                                  : 0;
}

/// Thin across a cut, and along it about as large as the view, within `bytes`.
Shape tileShapeFor(const Box& view, const StackInput& input, std::size_t bytes) {
    const Shape stack = input.shape();
    const auto along = [](Range range, int largest) {
        const auto side = static_cast<int>(std::bit_ceil(static_cast<unsigned>(range.size())));
        return range.size() == 1 ? segmentLength : std::clamp(side, 2 * smallestTileSide, largest);
    };
    Shape shape{along(view.z, largestTile.z), along(view.y, largestTile.y), along(view.x, largestTile.x)};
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

} // namespace

bool StackView::prefersWhole(const LatticeRequest& request, const Recipe& recipe) const {
    CachedCrop* whole = m_sample.whole();
    if (whole == nullptr) {
        return false;
    }
    const StackInput& input = m_sample.input();
    bool hasFields = true;
    bool hasVoxels = true;
    for (int channel = 0; channel < input.channelCount(); ++channel) {
        if (isField(request.quantity) ? channel == request.channel : recipe.steering[channel].has_value()) {
            // The guard alone is quick enough for the whole stack, once its voxels are there.
            const bool needsFields = isField(request.quantity) || recipe.needsFields(channel);
            hasFields = hasFields && (needsFields ? whole->hasFields(channel, recipe.method.fields)
                                                  : whole->hasVoxels(channel));
            hasVoxels = hasVoxels && whole->hasVoxels(channel);
        }
    }
    // With its halo, a tile is as much work as a stack this deep.
    constexpr int tileDepth = 4 * segmentLength;
    constexpr std::int64_t quickVoxels = std::int64_t{1} << 24;
    return hasFields || (hasVoxels && input.backend().isGpu()) || input.shape().count() <= quickVoxels ||
           depthAcross(request.lattice, input.shape()) <= tileDepth;
}

bool StackView::isKept(const Box& region) const {
    return std::ranges::any_of(m_tiles,
                               [&](const CachedCrop& kept) { return kept.geometry().region == region; });
}

CropMemory StackView::tileMemory(const Box& region) const {
    return memoryOf(m_sample.input(), CropGeometry::tile(m_sample.input().shape(), region));
}

std::vector<Box> StackView::regionsFor(const Lattice& lattice) const {
    const Box view = lattice.bounds();
    for (const CachedCrop& kept : m_tiles) {
        if (intersection(view, kept.geometry().region) == view) {
            return {kept.geometry().region};
        }
    }
    const StackInput& input = m_sample.input();
    const Shape shape = tileShapeFor(view, input, m_sample.spareBytes() / 3 * 2);
    std::vector<Box> regions = boxesMeeting(view, shape, input.shape());
    std::erase_if(regions, [&](const Box& region) { return lattice.indicesIn(region).empty(); });
    // The kept ones go first, before others push them out.
    std::ranges::stable_partition(regions, [&](const Box& region) { return isKept(region); });
    return regions;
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
    // Beside the whole stack, tiles only bridge the wait for it.
    const std::size_t mostTiles = whole != nullptr ? 4 : 256;
    const CropMemory needed = tileMemory(region);
    std::size_t bytes = needed.held + needed.passing;
    std::size_t count = 1;
    m_tiles.remove_if([&](const CachedCrop& older) {
        bytes += tileMemory(older.geometry().region).held;
        return bytes > m_sample.spareBytes() || ++count > mostTiles;
    });
    return m_tiles.emplace_front(input, geometry, Volumes(), borrows ? whole : nullptr);
}

void StackView::pickFromTile(const Box& region, const LatticeRequest& request, const Recipe& recipe,
                             std::vector<float>& values, const RunControl& control) {
    const Box indices = request.lattice.indicesIn(region);
    LatticeRequest part = request;
    part.lattice = request.lattice.part(indices);
    values.resize(request.lattice.shape().count());
    placeValues(tile(region).valuesAt(part, recipe, control), indices, request.lattice.shape(), values);
}

std::vector<float> StackView::fromOverview(const LatticeRequest& request, const Recipe& recipe,
                                           const std::vector<Box>& regions, const RunControl& control) {
    LatticeRequest each = request;
    each.quantity = Quantity::Voxel;
    const bool serves =
        recipe == m_overview.recipe ||
        (isField(request.quantity) && recipe.method.fields == m_overview.recipe.method.fields);
    if (m_overview.values.empty() || each != m_overview.request || !serves) {
        m_overview = {each, recipe, {regions.rbegin(), regions.rend()}, {}};
    }
    for (auto& left = m_overview.regionsLeft; !left.empty(); left.pop_back()) {
        const RunControl part =
            partOf(control, regions.size() - std::min(left.size(), regions.size()), regions.size());
        for (const Quantity quantity :
             {Quantity::Gradient, Quantity::Intensity, Quantity::Scale, Quantity::Level, Quantity::Value}) {
            each.quantity = quantity;
            if (isField(quantity) || !m_overview.recipe.steering.empty()) {
                pickFromTile(left.back(), each, m_overview.recipe, m_overview.values[quantity], part);
            }
        }
    }
    return m_overview.values.at(request.quantity);
}

LatticeValues StackView::valuesAt(const LatticeRequest& request, const Recipe& recipe,
                                  const RunControl& control) {
    CachedCrop* whole = m_sample.whole();
    if (request.quantity == Quantity::Voxel) {
        const bool held = whole != nullptr && whole->hasVoxels(request.channel);
        return {held ? whole->valuesAt(request, recipe, control)
                     : readLattice(*m_sample.input().volume(request.channel), request.lattice, {}, control)};
    }
    if (prefersWhole(request, recipe)) {
        return {whole->valuesAt(request, recipe, control)};
    }
    const std::vector<Box> regions = regionsFor(request.lattice);
    std::size_t bytes = tileMemory(regions.front()).passing;
    for (const Box& region : regions) {
        bytes += tileMemory(region).held;
    }
    if (regions.size() > 1 && bytes > m_sample.spareBytes() && !request.peaks) {
        return {fromOverview(request, recipe, regions, control), true};
    }
    std::vector<float> values;
    for (std::size_t index = 0; index < regions.size(); ++index) {
        pickFromTile(regions[index], request, recipe, values, partOf(control, index, regions.size()));
    }
    return {std::move(values), true};
}

} // namespace apr
