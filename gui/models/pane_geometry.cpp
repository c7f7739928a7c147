#include "gui/models/pane_geometry.h"

#include <cmath>

namespace apr::gui {

QPointF PaneGeometry::toScreen(QPointF point) const {
    return {screen.width() / 2.0 + (point.x() - centre.x()) * pixelsPerColumn,
            screen.height() / 2.0 + (point.y() - centre.y()) * pixelsPerRow};
}

QPointF PaneGeometry::toPlane(QPointF pixel) const {
    return {centre.x() + (pixel.x() - screen.width() / 2.0) / pixelsPerColumn,
            centre.y() + (pixel.y() - screen.height() / 2.0) / pixelsPerRow};
}

QRect PaneGeometry::coveredPixels() const {
    const QRectF whole(toScreen({0, 0}), toScreen(QPointF(plane.width(), plane.height())));
    return whole.intersected(QRectF({0, 0}, screen)).toAlignedRect();
}

Cut PaneGeometry::visibleCut(int position) const {
    const QPointF first = toPlane({0, 0});
    const QPointF last = toPlane(QPointF(screen.width(), screen.height()));
    const auto visible = [](double from, double to, int length) {
        return Range{static_cast<int>(std::clamp<double>(std::floor(from), 0, length - 1)),
                     static_cast<int>(std::clamp<double>(std::ceil(to), 1, length))};
    };
    const QRect pixels = coveredPixels();
    return {orientation,
            position,
            visible(first.x(), last.x(), plane.width()),
            visible(first.y(), last.y(), plane.height()),
            std::max(1, pixels.width()),
            std::max(1, pixels.height())};
}

} // namespace apr::gui
