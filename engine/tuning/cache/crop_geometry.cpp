#include "engine/tuning/cache/crop_geometry.h"

#include "engine/base/geometry.h"

namespace apr {
namespace {

/// Cells of side 16 are the coarsest that a tile knows.
constexpr int tileShift = 4;
constexpr int tileReach = (1 << tileShift) + FieldLayout::maxLagVoxels;
constexpr Shape tileMargin{tileReach, tileReach, tileReach};
constexpr int sampleShift = 3;
constexpr float largestSmoothing = 100;

Box grownWithin(const Box& box, Shape margin, Shape stack) {
    return {box.z.grown(margin.z).clippedTo({0, stack.z}), box.y.grown(margin.y).clippedTo({0, stack.y}),
            box.x.grown(margin.x).clippedTo({0, stack.x})};
}

} // namespace

CropGeometry CropGeometry::whole(Shape stack) {
    return {Kind::Whole, Box::whole(stack), Box::whole(stack)};
}

CropGeometry CropGeometry::tile(Shape stack, const Box& region) {
    const Box smoothed = grownWithin(region, tileMargin, stack);
    return {Kind::Tile, smoothingCrop(stack, smoothed, largestSmoothing), region};
}

CropGeometry CropGeometry::sample(Shape stack, const Box& region) {
    return {Kind::Sample, grownWithin(region, sampleMargin, stack), region};
}

Box CropGeometry::neededSegments() const {
    const auto along = [](Range range, Range limits) {
        return SplineAxis::segmentsCovering(range.grown(tileReach).clippedTo(limits));
    };
    return {along(region.z, crop.z), along(region.y, crop.y), along(region.x, crop.x)};
}

Box CropGeometry::localRegion() const {
    const Box local = relativeTo(region, crop);
    return {local.z, local.y, {0, crop.x.size()}};
}

Box CropGeometry::heldVoxels() const {
    return kind == Kind::Tile ? localRegion() : Box::whole(crop.shape());
}

LevelPlan CropGeometry::levelPlan(std::int64_t slabVoxels) const {
    const Levels levels(crop.shape());
    const int keptLevel = levels.finest() - (kind == Kind::Tile ? tileShift : sampleShift);
    // Thin slabs keep the rings small, and a card has work enough in an eighth of the planes.
    const Shape shape = heldVoxels().shape();
    const auto planes = std::clamp<std::int64_t>(slabVoxels / shape.y / shape.x, 1, divideUp(shape.z, 8));
    return {levels, std::max(keptLevel, std::min(0, levels.finest() - 2)),
            roundUp(static_cast<int>(planes), segmentLength), true, kind == Kind::Tile};
}

Box smoothingCrop(Shape stack, const Box& box, float smoothing) {
    const SplineFilter filter = designSplineFilter(smoothing);
    const auto along = [&](Range range, int length) {
        const Range read = SplineAxis(length, filter).reach(SplineAxis::segmentsCovering(range));
        return SplineAxis::segmentsCovering(read).clippedTo({0, length});
    };
    return {along(box.z, stack.z), along(box.y, stack.y), along(box.x, stack.x)};
}

Box relativeTo(const Box& box, const Box& frame) {
    const auto along = [](Range range, Range outer) {
        return Range{range.begin - outer.begin, range.end - outer.begin};
    };
    return {along(box.z, frame.z), along(box.y, frame.y), along(box.x, frame.x)};
}

std::vector<Box> boxesMeeting(const Box& box, Shape shape, Shape stack) {
    const auto along = [](Range range, int side, int length) {
        return cutAtMultiples({range.begin / side * side, std::min(roundUp(range.end, side), length)}, side);
    };
    std::vector<Box> boxes;
    for (const Range z : along(box.z, shape.z, stack.z)) {
        for (const Range y : along(box.y, shape.y, stack.y)) {
            for (const Range x : along(box.x, shape.x, stack.x)) {
                boxes.push_back({z, y, x});
            }
        }
    }
    return boxes;
}

} // namespace apr
