#include "gui/widgets/controls/profile_plot.h"

#include "gui/models/qt_text.h"
#include "gui/widgets/controls/parts.h"
#include "gui/widgets/controls/value_scale.h"

#include <QPainter>

namespace apr::gui {
namespace {

/// As steps, since a value holds for its whole voxel.
QList<QLineF> stepsOf(const std::vector<float>& values, const ValueScale& scale, const QRectF& area) {
    const double width = area.width() / static_cast<double>(values.size());
    const auto heightOf = [&](int index) {
        return area.bottom() - area.height() * scale.shareOf(values[index]);
    };
    QList<QLineF> lines;
    for (int index = 0; index < std::ssize(values); ++index) {
        const double left = area.left() + width * index;
        if (!std::isfinite(values[index])) {
            continue;
        }
        lines << QLineF(left, heightOf(index), left + width, heightOf(index));
        if (index > 0 && std::isfinite(values[index - 1])) {
            lines << QLineF(left, heightOf(index - 1), left, heightOf(index));
        }
    }
    return lines;
}

} // namespace

ProfilePlot::ProfilePlot() {
    nameWidget(this, tr("Profile"));
    setFont(smallFont(font()));
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void ProfilePlot::present(std::vector<float> original, std::vector<float> reconstruction,
                          const QString& length) {
    m_original = std::move(original);
    m_reconstruction = std::move(reconstruction);
    m_length = length;
    update();
}

void ProfilePlot::paintEvent(QPaintEvent*) {
    ValueScale scale{INFINITY, -INFINITY};
    for (const std::vector<float>* values : {&m_original, &m_reconstruction}) {
        for (const double value : *values) {
            scale = std::isfinite(value) ? ValueScale{std::min(scale.low, value), std::max(scale.high, value)}
                                         : scale;
        }
    }
    QPainter painter(this);
    painter.fillRect(rect(), palette().base());
    if (scale.low > scale.high) {
        return;
    }
    const QString low = numberText(scale.low, 4);
    const QString high = numberText(scale.high, 4);
    const int line = fontMetrics().height();
    const int left =
        std::max(fontMetrics().horizontalAdvance(low), fontMetrics().horizontalAdvance(high)) + 12;
    const QRectF area = QRectF(rect()).adjusted(left, 8, -8, -line - 6);
    const QRectF beside(0, area.top() - line / 2.0, left - 6, area.height() + line);
    const QRectF below(area.left(), area.bottom() + 3, area.width(), line);
    painter.setPen(palette().mid().color());
    painter.drawPolyline(QPolygonF{area.topLeft(), area.bottomLeft(), area.bottomRight()});
    painter.setPen(palette().placeholderText().color());
    painter.drawText(beside, Qt::AlignRight | Qt::AlignTop, high);
    painter.drawText(beside, Qt::AlignRight | Qt::AlignBottom, low);
    painter.drawText(below, Qt::AlignLeft, "0");
    painter.drawText(below, Qt::AlignRight, m_length);

    const double split = below.center().x() - 20;
    painter.setPen(QPen(palette().highlight(), 3));
    painter.drawLines(stepsOf(m_reconstruction, scale, area));
    painter.drawText(QRectF(QPointF(split + 6, below.top()), below.bottomRight()), Qt::AlignLeft,
                     tr("— Reconstruction"));
    // Thin and on top, so that both show where they are equal.
    if (!m_original.empty()) {
        painter.setPen(QPen(palette().text(), 1));
        painter.drawLines(stepsOf(m_original, scale, area));
        painter.drawText(QRectF(below.topLeft(), QPointF(split - 6, below.bottom())), Qt::AlignRight,
                         tr("— Original"));
    }
}

} // namespace apr::gui
