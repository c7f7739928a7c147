#include "gui/widgets/controls/line_plot.h"

#include "gui/models/qt_text.h"
#include "gui/widgets/controls/parts.h"

#include <QMouseEvent>
#include <QPainter>

namespace apr::gui {

LinePlot::LinePlot(const QString& title, bool logarithmicX, std::function<QString(double)> xText, int height)
    : m_xText(std::move(xText)) {
    nameWidget(this, title);
    m_x.logarithmic = logarithmicX;
    setFixedHeight(height);
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setCursor(Qt::PointingHandCursor);
}

void LinePlot::setCurve(Curve curve) {
    m_curve = std::move(curve);
    QPolygonF all(m_curve.points);
    if (m_curve.marker) {
        all << *m_curve.marker;
    }
    const QRectF bounds = all.boundingRect();
    m_x = {bounds.left(), bounds.right(), m_x.logarithmic};
    m_y = {bounds.top(), bounds.bottom()};
    update();
}

QRectF LinePlot::area() const {
    const int line = fontMetrics().height();
    return QRectF(rect()).adjusted(54, line + 12, -12, -line - 6);
}

QPointF LinePlot::toScreen(QPointF point) const {
    return {area().left() + area().width() * m_x.shareOf(point.x()),
            area().bottom() - area().height() * m_y.shareOf(point.y())};
}

int LinePlot::nearestPoint(double screenX) const {
    const auto nearest = std::ranges::min_element(
        m_curve.points, {}, [&](QPointF point) { return std::abs(toScreen(point).x() - screenX); });
    return m_curve.points.empty() ? -1 : static_cast<int>(nearest - m_curve.points.begin());
}

void LinePlot::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(hasFocus() ? QPen(palette().highlight(), 1) : QPen(Qt::NoPen));
    painter.setBrush(palette().base());
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5);
    paintAxes(painter);
    if (m_curve.points.empty()) {
        return;
    }
    QPolygonF line;
    for (const QPointF& point : m_curve.points) {
        line << toScreen(point);
    }
    painter.setPen(QPen(palette().highlight(), 1.5));
    painter.drawPolyline(line);
    painter.setBrush(palette().highlight());
    const double dot = line.size() <= 24 ? 2 : 0;
    for (int i = 0; i < line.size(); ++i) {
        const double radius = i == m_hovered ? 4 : dot;
        painter.drawEllipse(line[i], radius, radius);
    }
    if (m_curve.marker) {
        painter.setPen(QPen(palette().brightText(), 2));
        painter.setBrush(Qt::NoBrush);
        painter.drawEllipse(toScreen(*m_curve.marker), 4.5, 4.5);
    }
}

void LinePlot::paintAxes(QPainter& painter) const {
    painter.setFont(smallFont(font()));
    painter.setPen(palette().placeholderText().color());
    painter.drawText(rect().adjusted(8, 4, -8, 0), Qt::AlignTop | Qt::AlignLeft, accessibleName());
    if (m_curve.points.empty()) {
        painter.drawText(rect().adjusted(0, 12, 0, 0), Qt::AlignCenter, tr("Measuring…"));
        return;
    }
    const QRectF plot = area();
    const QRectF below(plot.left(), plot.bottom() + 4, plot.width(), fontMetrics().height());
    painter.drawText(below, Qt::AlignLeft, m_xText(m_x.low));
    painter.drawText(below, Qt::AlignRight, m_xText(m_x.high));
    const QRectF beside(0, plot.top() - 7, plot.left() - 7, plot.height() + 13);
    // Ends that are close together, as those of a background are, need more digits to differ.
    const int digits = m_y.high - m_y.low < std::abs(m_y.high) / 20 ? 5 : 3;
    painter.drawText(beside, Qt::AlignRight | Qt::AlignTop, numberText(m_y.high, digits));
    painter.drawText(beside, Qt::AlignRight | Qt::AlignBottom, numberText(m_y.low, digits));
    painter.setPen(palette().mid().color());
    painter.drawPolyline(QPolygonF{plot.topLeft(), plot.bottomLeft(), plot.bottomRight()});
}

void LinePlot::mouseMoveEvent(QMouseEvent* event) {
    m_hovered = nearestPoint(event->position().x());
    setToolTip(m_curve.descriptions.value(m_hovered));
    update();
}

void LinePlot::mousePressEvent(QMouseEvent* event) {
    if (!m_curve.points.empty()) {
        Q_EMIT pointPicked(nearestPoint(event->position().x()));
    }
}

void LinePlot::keyPressEvent(QKeyEvent* event) {
    const int step = event->key() == Qt::Key_Right ? 1 : event->key() == Qt::Key_Left ? -1 : 0;
    if (step == 0 || m_curve.points.empty()) {
        QWidget::keyPressEvent(event);
        return;
    }
    const int current =
        m_hovered >= 0 ? m_hovered : nearestPoint(toScreen(m_curve.marker.value_or(QPointF())).x());
    m_hovered = std::clamp(current + step, 0, static_cast<int>(m_curve.points.size()) - 1);
    update();
    Q_EMIT pointPicked(m_hovered);
}

void LinePlot::leaveEvent(QEvent*) {
    m_hovered = -1;
    update();
}

} // namespace apr::gui
