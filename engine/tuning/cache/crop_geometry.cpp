#include "engine/tuning/cache/crop_geometry.h"

#include "engine/base/geometry.h"

namespace apr {
namespace {

/// Cells of side 16 are the coarsest that a tile knows.
constexpr int tileShift = 4;
constexpr int sampleShift = 3;
constexpr float largestSmoothing = 100;
constexpr int usualRunIn = 27;

Box grownWithin(const Box& box, Shape margin, Shape stack) {
    return {box.z.grown(margin.z).clippedTo({0, stack.z}), box.y.grown(margin.y).clippedTo({0, stack.y}),
            box.x.grown(margin.x).clippedTo({0, stack.x})};
}

FieldLayout usualLayout(const CropGeometry& geometry) {
    const Box cells = cellsCovering(geometry.levelPlan().neighbourhood(geometry.localRegion()), 2);
    return {geometry.crop.shape(), {}, cells};
}

} // namespace

CropGeometry CropGeometry::whole(Shape stack) {
    return {Kind::Whole, Box::whole(stack), Box::whole(stack)};
}

CropGeometry CropGeometry::tile(Shape stack, const Box& region) {
    constexpr int margin = (1 << tileShift) + FieldLayout::maxLagVoxels;
    const Box smoothed = grownWithin(region, {margin, margin, margin}, stack);
    return {Kind::Tile, smoothingCrop(stack, smoothed, largestSmoothing), region};
}

CropGeometry CropGeometry::sample(Shape stack, const Box& region) {
    return {Kind::Sample, grownWithin(region, sampleMargin, stack), region};
}

Box CropGeometry::localRegion() const {
    const Box local = relativeTo(region, crop);
    return {local.z, local.y, {0, crop.x.size()}};
}

Box CropGeometry::heldVoxels() const {
    return kind == Kind::Tile ? localRegion() : Box::whole(crop.shape());
}

LevelPlan CropGeometry::levelPlan() const {
    const Levels levels(crop.shape());
    const int keptLevel = levels.finest() - (kind == Kind::Tile ? tileShift : sampleShift);
    return {levels, std::max(keptLevel, std::min(0, levels.finest() - 2)), maxAxisLength};
}

std::size_t CropGeometry::heldBytes(VoxelType type, int channels) const {
    const FieldLayout layout = usualLayout(*this);
    const Shape grid = layout.intensityCells.shape();
    const std::int64_t planeCells = std::int64_t{grid.y} * roundUp(grid.x, 32);
    // Three fields, and two rings of about a slab.
    const std::int64_t fieldBytes = sizeof(float) * planeCells * (3 * grid.z + 2 * std::min(grid.z, 24));
    const std::int64_t sumBytes = 20 * cellsCovering(heldVoxels(), 4).shape().count();
    const std::int64_t voxelBytes = heldVoxels().shape().count() * static_cast<int>(bytesPerVoxel(type));
    // The levels in use, and those of a trial.
    const std::int64_t levelBytes = 4 * planeCells * grid.z;
    return channels * (fieldBytes + sumBytes + voxelBytes) + levelBytes;
}

std::size_t CropGeometry::passingBytes(VoxelType type) const {
    if (kind != Kind::Tile) {
        return 0;
    }
    const Shape read = usualLayout(*this).voxels.shape();
    return bytesPerVoxel(type) * std::min(read.z, segmentLength + 2 * usualRunIn) * read.y * read.x;
}

Box smoothingCrop(Shape stack, const Box& box, float smoothing) {
    const SplineFilter filter = designSplineFilter(smoothing);
    const auto along = [&](Range range, int length) {
        const Range read = SplineAxis(length, filter).reach(SplineAxis::segmentsCovering(range));
        return SplineAxis::segmentsCovering(read).clippedTo({0, length});
    };
    return {along(box.z, stack.z), along(box.y, stack.y), along(box.x, stack.x)};
}

Box intersection(const Box& a, const Box& b) {
    return {a.z.clippedTo(b.z), a.y.clippedTo(b.y), a.x.clippedTo(b.x)};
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
