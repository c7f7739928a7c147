#pragma once

#include "gui/widgets/controls/value_scale.h"

#include <QPolygonF>

namespace apr {
struct Histogram;
}

namespace apr::gui {

[[nodiscard]] ValueScale scaleOf(const Histogram& histogram);

/// The outline of the bars, standing on the bottom of `area`, whose width shows `axis`.
[[nodiscard]] QPolygonF histogramShape(const Histogram& histogram, const ValueScale& axis, const QRectF& area,
                                       bool logarithmicCounts);

} // namespace apr::gui
