#include "gui/widgets/controls/slider.h"

#include "gui/widgets/controls/histogram_shape.h"
#include "gui/widgets/controls/parts.h"

#include <QMouseEvent>
#include <QPainter>

namespace apr::gui {
namespace {

constexpr int handleRoom = 8;
constexpr int histogramHeight = 28;

} // namespace

Slider::Slider(const QString& name) : QSlider(Qt::Horizontal) {
    nameWidget(this, name);
    setFocusPolicy(Qt::StrongFocus);
}

void Slider::makeRoomForHistogram(const QColor& colour) {
    m_histogramColour = colour;
    setCursor(Qt::SizeHorCursor);
    updateGeometry();
}

void Slider::setHistogram(Histogram histogram, const ValueScale& axis) {
    m_histogram = std::move(histogram);
    m_axis = axis;
    update();
}

void Slider::setMark(std::optional<double> share) {
    m_mark = share;
    update();
}

QSize Slider::sizeHint() const {
    return {60, 2 * handleRoom + (m_histogramColour ? histogramHeight - handleRoom / 2 : 2)};
}

QRectF Slider::track() const {
    const double middle = m_histogramColour ? height() - handleRoom : height() / 2.0;
    return {handleRoom, middle - 1.5, width() - 2.0 * handleRoom, 3};
}

void Slider::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    const QRectF groove = track();
    const double share =
        static_cast<double>(sliderPosition() - minimum()) / std::max(1, maximum() - minimum());
    const QPointF handle(groove.left() + share * groove.width(), groove.center().y());
    const QColor accent =
        isEnabled() ? m_histogramColour.value_or(palette().highlight().color()) : palette().dark().color();

    if (m_histogramColour) {
        paintHistogram(painter, handle.x());
    }
    painter.setBrush(palette().dark());
    painter.drawRoundedRect(groove, 1.5, 1.5);
    painter.setBrush(accent);
    painter.drawRoundedRect(QRectF(groove.topLeft(), QPointF(handle.x(), groove.bottom())), 1.5, 1.5);
    if (m_mark) {
        painter.fillRect(QRectF(groove.left() + *m_mark * groove.width() - 0.75, groove.top() - 3, 1.5, 9),
                         palette().placeholderText());
    }
    painter.setPen(QPen(hasFocus() ? palette().text().color() : accent, 2));
    painter.setBrush(hasFocus() ? accent : palette().base().color());
    painter.drawEllipse(handle, 5.5, 5.5);
}

void Slider::paintHistogram(QPainter& painter, double lineX) const {
    const QRectF area(track().left(), 1, track().width(), track().top() - 1);
    const QPolygonF shape = histogramShape(m_histogram, m_axis, area, true);
    painter.setBrush(palette().dark());
    painter.drawPolygon(shape);
    const QColor colour = isEnabled() ? *m_histogramColour : palette().dark().color();
    QColor below = colour;
    below.setAlpha(150);
    painter.setClipRect(QRectF(0, 0, lineX, height()));
    painter.setBrush(below);
    painter.drawPolygon(shape);
    painter.setClipping(false);
    painter.fillRect(QRectF(lineX - 1, 0, 2, area.bottom()), colour);
}

void Slider::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton) {
        setSliderDown(true);
        mouseMoveEvent(event);
    }
}

void Slider::mouseMoveEvent(QMouseEvent* event) {
    if (isSliderDown()) {
        const double share = std::clamp((event->position().x() - track().left()) / track().width(), 0.0, 1.0);
        setSliderPosition(minimum() + qRound(share * (maximum() - minimum())));
    }
}

void Slider::mouseReleaseEvent(QMouseEvent*) {
    setSliderDown(false);
}

void Slider::wheelEvent(QWheelEvent* event) {
    // Scrolling a panel must not change what passes under the pointer.
    if (hasFocus()) {
        QSlider::wheelEvent(event);
    } else {
        event->ignore();
    }
}

} // namespace apr::gui
