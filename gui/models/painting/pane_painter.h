#pragma once

#include "gui/models/painting/colour_maps.h"
#include "gui/models/pane_content.h"
#include "gui/models/preview/slices.h"

namespace apr::gui {

/// One channel of a composite. A slice is null if the pane does not show it.
struct CompositeChannel {
    std::shared_ptr<const Slice> image;
    std::shared_ptr<const Slice> reconstruction;
    ColourRamp ramp;

    bool operator==(const CompositeChannel&) const = default;
};

/// Everything that decides one pane's pixels. A slice that is missing leaves the backdrop.
struct PaneScene {
    Content content = Content::Original;
    PaneGeometry geometry;
    std::shared_ptr<const Slice> image;
    /// The content's own layer.
    std::shared_ptr<const Slice> layer;
    std::shared_ptr<const Slice> suppressed;
    /// If there are any, they are drawn in place of the image and the reconstruction.
    std::vector<CompositeChannel> composite;
    ColourRamp imageRamp;
    ColourRamp layerRamp;
    /// The first column of the screen that shows the reconstruction.
    int divider = 0;
    int tints = 0;

    bool operator==(const PaneScene&) const = default;
};

/// The visible part of a plane at screen resolution, ready for VTK.
struct Picture {
    PaneScene scene;
    /// Where it lies on the screen of the scene's geometry.
    QRect pixels;
    /// Red, green and blue bytes, from the top row down.
    std::vector<std::uint8_t> rgb;
};

[[nodiscard]] Picture paintPane(const PaneScene& scene);

} // namespace apr::gui
