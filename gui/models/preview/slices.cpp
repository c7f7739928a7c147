#include "gui/models/preview/slices.h"

#include <cmath>

namespace apr::gui {
namespace {

int imageIndex(int coordinate, Range region, int first, int step, int length) {
    const int offset = coordinate - region.begin - first;
    return region.contains(coordinate) && offset >= 0 && offset / step < length ? offset / step : -1;
}

Range relativeTo(Range visible, Range region) {
    const Range inside = visible.clippedTo(region);
    return {inside.begin - region.begin, inside.end - region.begin};
}

/// The pixels that show `part` of `whole`.
int pixelsFor(Range part, Range whole, int pixels) {
    return static_cast<int>(divideUp(std::int64_t{pixels} * part.size(), std::int64_t{whole.size()}));
}

} // namespace

int Slice::imageColumn(int column) const {
    return imageIndex(column, along(region, axesOf(frame.orientation).column), image.firstColumn,
                      image.columnStep, image.width);
}

int Slice::imageRow(int row) const {
    return imageIndex(row, along(region, axesOf(frame.orientation).row), image.firstRow, image.rowStep,
                      image.height);
}

std::optional<Voxel> Slice::shownVoxel(const Voxel& voxel) const {
    const PlaneAxes axes = axesOf(frame.orientation);
    const int column = imageColumn(voxel[axes.column]);
    const int row = imageRow(voxel[axes.row]);
    if (column < 0 || row < 0 || !frame.planes().contains(voxel[axes.normal])) {
        return {};
    }
    Voxel shown = voxel;
    shown[axes.column] = along(region, axes.column).begin + image.firstColumn + column * image.columnStep;
    shown[axes.row] = along(region, axes.row).begin + image.firstRow + row * image.rowStep;
    return shown;
}

std::optional<float> Slice::valueAt(const Voxel& voxel) const {
    if (shownVoxel(voxel) != voxel) {
        return {};
    }
    const PlaneAxes axes = axesOf(frame.orientation);
    const float value = image.pixels[static_cast<std::size_t>(imageRow(voxel[axes.row])) * image.width +
                                     imageColumn(voxel[axes.column])];
    return image.unfinished && std::isnan(value) ? std::nullopt : std::optional(value);
}

std::shared_ptr<const Slice> findSlice(const Slices& slices, Layer layer, Orientation orientation) {
    const auto found = std::ranges::find_if(slices, [&](const auto& slice) {
        return slice->layer == layer && slice->frame.orientation == orientation;
    });
    return found == slices.end() ? nullptr : *found;
}

std::shared_ptr<const Slice> findSlice(const Slices& slices, Layer layer, const Frame& frame) {
    const auto found = std::ranges::find_if(
        slices, [&](const auto& slice) { return slice->layer == layer && slice->frame == frame; });
    return found == slices.end() ? nullptr : *found;
}

void addRequest(std::vector<SliceRequest>& requests, const SliceRequest& request) {
    if (std::ranges::find(requests, request) == requests.end()) {
        requests.push_back(request);
    }
}

std::shared_ptr<const Slice> fetchSlice(Preview& preview, Layer layer, std::optional<int> channel,
                                        const Box& region, const SliceRequest& request,
                                        const RunControl& control, int parts) {
    auto slice = std::make_shared<Slice>(request.layer, request.frame(), region);
    const PlaneAxes axes = axesOf(request.cut.orientation);
    Cut cut = request.cut;
    const Range planes = relativeTo(request.frame().planes(), along(region, axes.normal));
    cut.position = planes.begin;
    cut.depth = planes.size();
    cut.columns = relativeTo(cut.columns, along(region, axes.column));
    cut.rows = relativeTo(cut.rows, along(region, axes.row));
    if (channel && !planes.empty() && !cut.columns.empty() && !cut.rows.empty()) {
        cut.screenWidth = pixelsFor(cut.columns, request.cut.columns, cut.screenWidth);
        cut.screenHeight = pixelsFor(cut.rows, request.cut.rows, cut.screenHeight);
        slice->image = preview.slice(layer, *channel, cut, control, parts);
    }
    return slice;
}

Slices fetchFirstParts(const std::vector<SliceRequest>& requests, const SliceSource& source) {
    Slices slices;
    for (const SliceRequest& request : requests) {
        slices.push_back(source(request, 1));
    }
    return slices;
}

void fetchOtherParts(const std::vector<SliceRequest>& requests, Slices slices, const SliceSource& source,
                     const std::function<void(const Slices&)>& show) {
    // One orientation after the other, since the tiles of all three may not fit in memory together.
    for (const Orientation orientation : {Orientation::XY, Orientation::XZ, Orientation::YZ}) {
        const auto isDue = [orientation](const std::shared_ptr<const Slice>& slice) {
            return slice->frame.orientation == orientation && slice->image.unfinished;
        };
        for (int parts = 2; std::ranges::any_of(slices, isDue); ++parts) {
            for (std::size_t index = 0; index < slices.size(); ++index) {
                if (isDue(slices[index])) {
                    slices[index] = source(requests[index], parts);
                }
            }
            show(slices);
        }
    }
}

} // namespace apr::gui
