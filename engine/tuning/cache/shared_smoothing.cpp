#include "engine/tuning/cache/shared_smoothing.h"

#include <tbb/parallel_for.h>
#include <tbb/task_group.h>

namespace apr {
namespace {

/// Appends what is left of `box` without `hole`, which lies in it. Wide boxes are the quickest to smooth.
void addRest(Box box, const Box& hole, std::vector<Box>& rest) {
    for (Range Box::* axis : {&Box::z, &Box::y, &Box::x}) {
        for (const Range side :
             {Range{(box.*axis).begin, (hole.*axis).begin}, Range{(hole.*axis).end, (box.*axis).end}}) {
            if (!side.empty()) {
                rest.emplace_back(box).*axis = side;
            }
        }
        box.*axis = hole.*axis;
    }
}

/// Calls `fill(grid, z, y, row)` with the rows of the cells of `segments`, for both results of the smoothing.
template <class Fill>
void fillRows(const FieldStage& stage, const Box& segments, const Fill& fill) {
    const Box cells = intersection(cellsCovering(segments, 2), stage.gradient().box());
    // The backend's steps throw when they are stopped. This loop must not end early without a word.
    tbb::task_group_context context(tbb::task_group_context::isolated);
    tbb::parallel_for(
        cells.z.begin, cells.z.end,
        [&](int z) {
            for (const auto grid : {&FieldStage::gradient, &FieldStage::coefficientMean}) {
                const GridView<float> view = (stage.*grid)().template view<float>();
                for (int y = cells.y.begin; y < cells.y.end; ++y) {
                    fill(grid, z, y, std::span(view.row(z, y) + cells.x.begin, cells.x.size()));
                }
            }
        },
        context);
}

/// In the voxels of `frame`.
Box segmentsHeld(const SmoothedPart& part, const Box& frame) {
    const SmoothingRegion& region = part.stage->layout().smoothing;
    const Range planes{region.planes.begin, roundUp(part.stage->planesLeft().begin, segmentLength)};
    const Box needed = relativeTo(part.tile.neededSegments(), part.tile.crop);
    return relativeTo(intersection({planes, region.rows, needed.x}, needed),
                      relativeTo(frame, part.tile.crop));
}

void copySegments(const SmoothedPart& part, const Box& frame, const FieldStage& stage, const Box& segments) {
    const Box place = relativeTo(frame, part.tile.crop);
    const Shape shift{place.z.begin / 2, place.y.begin / 2, (place.x.begin + segments.x.begin) / 2};
    fillRows(stage, segments, [&](auto grid, int z, int y, std::span<float> row) {
        const GridView<float> source = (part.stage->*grid)().template view<float>();
        std::copy_n(source.row(z + shift.z, y + shift.y) + shift.x, row.size(), row.begin());
    });
}

} // namespace

std::vector<Box> takeSmoothed(std::span<const SmoothedPart> parts, const CropGeometry& geometry,
                              const FieldStage& stage, const Box& segments) {
    const Box needed{segments.z, segments.y, relativeTo(geometry.neededSegments(), geometry.crop).x};
    std::vector<Box> halo;
    addRest(segments, needed, halo);
    for (const Box& box : halo) {
        fillRows(stage, box, [](auto, int, int, std::span<float> row) { std::ranges::fill(row, 0.0F); });
    }
    std::vector<Box> left{needed};
    for (const SmoothedPart& part : parts) {
        const Box held = segmentsHeld(part, geometry.crop);
        for (const Box& box : std::exchange(left, {})) {
            if (const Box known = intersection(box, held); known.empty()) {
                left.push_back(box);
            } else {
                copySegments(part, geometry.crop, stage, known);
                addRest(box, known, left);
            }
        }
    }
    return left;
}

} // namespace apr
