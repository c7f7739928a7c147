#include "gui/widgets/controls/contrast_histogram.h"

#include "gui/widgets/controls/histogram_shape.h"
#include "gui/widgets/controls/parts.h"

#include <QMouseEvent>
#include <QPainter>

namespace apr::gui {

ContrastHistogram::ContrastHistogram() {
    nameWidget(this, tr("Contrast histogram"));
    setFixedHeight(62);
    setCursor(Qt::SizeHorCursor);
    setToolTip(tr("Drag the ends to set the contrast. This changes the display only, never the data."));
}

void ContrastHistogram::present(const Histogram& histogram, bool logarithmicCounts, double minimum,
                                double maximum) {
    m_histogram = histogram;
    m_logarithmicCounts = logarithmicCounts;
    m_minimum = minimum;
    m_maximum = maximum;
    update();
}

QRectF ContrastHistogram::area() const {
    return QRectF(rect()).adjusted(7, 6, -7, -7);
}

double ContrastHistogram::xOf(double value) const {
    return area().left() + area().width() * scaleOf(m_histogram).shareOf(value);
}

void ContrastHistogram::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(palette().base());
    painter.drawRoundedRect(rect(), 5, 5);
    painter.setBrush(palette().dark());
    painter.drawPolygon(histogramShape(m_histogram, scaleOf(m_histogram), area(), m_logarithmicCounts));

    const QPointF black(xOf(m_minimum), area().bottom());
    const QPointF white(xOf(m_maximum), area().top());
    painter.setPen(QPen(palette().highlight(), 1.5));
    painter.drawPolyline(
        QPolygonF{QPointF(black.x(), white.y()), black, white, QPointF(white.x(), black.y())});
    painter.setBrush(palette().highlight());
    painter.drawEllipse(black, 4, 4);
    painter.drawEllipse(white, 4, 4);
}

void ContrastHistogram::mousePressEvent(QMouseEvent* event) {
    m_draggingMaximum = event->position().x() > (xOf(m_minimum) + xOf(m_maximum)) / 2;
    mouseMoveEvent(event);
}

void ContrastHistogram::mouseMoveEvent(QMouseEvent* event) {
    const double share = std::clamp((event->position().x() - area().left()) / area().width(), 0.0, 1.0);
    const double value = scaleOf(m_histogram).roundValueAt(share);
    if (m_draggingMaximum) {
        Q_EMIT maximumDragged(value);
    } else {
        Q_EMIT minimumDragged(value);
    }
}

} // namespace apr::gui
