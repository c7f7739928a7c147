#pragma once

#include "engine/tuning/preview/preview.h"
#include "gui/models/pane_geometry.h"

#include <memory>

namespace apr::gui {

/// Which plane of the source a slice shows.
struct Frame {
    Orientation orientation = Orientation::XY;
    int position = 0;
    int channel = 0;
    int time = 0;

    bool operator==(const Frame&) const = default;
};

/// A slice that a pane wants, in the coordinates of the source.
struct SliceRequest {
    Layer layer = Layer::Original;
    Cut cut;
    int channel = 0;
    int time = 0;

    [[nodiscard]] Frame frame() const { return {cut.orientation, cut.position, channel, time}; }
    bool operator==(const SliceRequest&) const = default;
};

/// A slice of `region`, placed within the source. It has no pixels if the plane misses the region.
struct Slice {
    Layer layer = Layer::Original;
    Frame frame;
    Box region;
    SliceImage image;

    /// The image column that shows this column of the source, or -1.
    [[nodiscard]] int imageColumn(int column) const;
    [[nodiscard]] int imageRow(int row) const;
    /// The voxel whose value is shown in place of `voxel`; they differ when zoomed out.
    [[nodiscard]] std::optional<Voxel> shownVoxel(const Voxel& voxel) const;
    /// Empty unless the image holds this very voxel.
    [[nodiscard]] std::optional<float> valueAt(const Voxel& voxel) const;
};

/// Newest first.
using Slices = std::vector<std::shared_ptr<const Slice>>;

[[nodiscard]] std::shared_ptr<const Slice> findSlice(const Slices& slices, Layer layer,
                                                     Orientation orientation);
[[nodiscard]] std::shared_ptr<const Slice> findSlice(const Slices& slices, Layer layer, const Frame& frame);

/// Appends `request` unless it is there already.
void addRequest(std::vector<SliceRequest>& requests, const SliceRequest& request);

/// Asks `preview`, which holds `region` of the source, for a slice of `layer`. `channel` is the preview's own
/// index; if it is empty, the slice has no pixels.
[[nodiscard]] std::shared_ptr<const Slice> fetchSlice(Preview& preview, Layer layer,
                                                      std::optional<int> channel, const Box& region,
                                                      const SliceRequest& request, const RunControl& control);

} // namespace apr::gui
