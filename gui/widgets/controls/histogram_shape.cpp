#include "gui/widgets/controls/histogram_shape.h"

#include "engine/tuning/preview/preview_results.h"

namespace apr::gui {

ValueScale scaleOf(const Histogram& histogram) {
    return {histogram.lowest, histogram.highest, histogram.logarithmic};
}

QPolygonF histogramShape(const Histogram& histogram, const ValueScale& axis, const QRectF& area,
                         bool logarithmicCounts) {
    if (histogram.counts.empty()) {
        return {};
    }
    const auto weight = [logarithmicCounts](std::uint64_t count) {
        return logarithmicCounts ? std::log1p(static_cast<double>(count)) : static_cast<double>(count);
    };
    const double tallest = std::max(weight(std::ranges::max(histogram.counts)), 1e-9);
    const auto edge = [&](std::size_t bin) {
        const double share = static_cast<double>(bin) / static_cast<double>(histogram.counts.size());
        return area.left() + area.width() * axis.shareOf(scaleOf(histogram).valueAt(share));
    };
    QPolygonF outline{QPointF(edge(0), area.bottom())};
    for (std::size_t bin = 0; bin < histogram.counts.size(); ++bin) {
        const double top = area.bottom() - area.height() * weight(histogram.counts[bin]) / tallest;
        outline << QPointF(edge(bin), top) << QPointF(edge(bin + 1), top);
    }
    return outline << QPointF(outline.back().x(), area.bottom());
}

} // namespace apr::gui
