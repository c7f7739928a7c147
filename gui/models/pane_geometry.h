#pragma once

#include "engine/tuning/preview/slice.h"

#include <QRectF>
#include <QSize>

#include <array>

namespace apr::gui {

/// Along z, y and x.
using Voxel = std::array<int, 3>;

/// Which of z (0), y (1) and x (2) plays each part in a view.
struct PlaneAxes {
    int normal = 0;
    int row = 1;
    int column = 2;
};

[[nodiscard]] constexpr PlaneAxes axesOf(Orientation orientation) {
    constexpr PlaneAxes axes[] = {{0, 1, 2}, {1, 0, 2}, {2, 0, 1}};
    return axes[static_cast<int>(orientation)];
}

[[nodiscard]] constexpr char axisLetter(int axis) {
    return "ZYX"[axis];
}

/// The z (0), y (1) or x (2) member of a Box or a Shape.
template <class Triple>
[[nodiscard]] constexpr auto& along(Triple& triple, int axis) {
    return axis == 0 ? triple.z : axis == 1 ? triple.y : triple.x;
}

/// How a plane lies in a pane. Plane coordinates count voxels from the outer corner of the first; screen
/// coordinates count device pixels from the pane's top left.
struct PaneGeometry {
    Orientation orientation = Orientation::XY;
    /// Columns and rows of the whole plane.
    QSize plane{1, 1};
    QSize screen{1, 1};
    /// The point of the plane in the middle of the screen.
    QPointF centre;
    double pixelsPerColumn = 1;
    double pixelsPerRow = 1;

    [[nodiscard]] QPointF toScreen(QPointF point) const;
    [[nodiscard]] QPointF toPlane(QPointF pixel) const;
    /// The pixels that the plane covers.
    [[nodiscard]] QRect coveredPixels() const;
    [[nodiscard]] Cut visibleCut(int position) const;

    bool operator==(const PaneGeometry&) const = default;
};

} // namespace apr::gui
