#pragma once

#include "engine/tuning/preview/preview.h"
#include "gui/models/pane_geometry.h"

#include <functional>
#include <memory>

namespace apr::gui {

/// Which plane of the source a slice shows.
struct Frame {
    Orientation orientation = Orientation::XY;
    int position = 0;
    int channel = 0;
    int time = 0;
    /// As Cut::depth.
    int depth = 1;

    [[nodiscard]] static Frame of(const Cut& cut, int channel, int time) {
        return {cut.orientation, cut.position, channel, time, cut.depth};
    }
    [[nodiscard]] Range planes() const { return {position, position + depth}; }
    bool operator==(const Frame&) const = default;
};

/// A slice that a pane wants, in the coordinates of the source.
struct SliceRequest {
    Layer layer = Layer::Original;
    Cut cut;
    int channel = 0;
    int time = 0;

    [[nodiscard]] Frame frame() const { return Frame::of(cut, channel, time); }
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
                                                      const SliceRequest& request, const RunControl& control,
                                                      int parts = allParts);

/// Gives the slice for a request, as far as Preview::slice() gets with so many parts.
using SliceSource = std::function<std::shared_ptr<const Slice>(const SliceRequest&, int parts)>;

[[nodiscard]] Slices fetchFirstParts(const std::vector<SliceRequest>& requests, const SliceSource& source);
/// Goes on from fetchFirstParts(), and calls `show` whenever the slices have grown.
void fetchOtherParts(const std::vector<SliceRequest>& requests, Slices slices, const SliceSource& source,
                     const std::function<void(const Slices&)>& show);

} // namespace apr::gui
