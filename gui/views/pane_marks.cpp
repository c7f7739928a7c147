#include "gui/views/pane_marks.h"

#include "gui/models/painting/colour_maps.h"
#include "gui/models/qt_text.h"
#include "gui/widgets/controls/parts.h"

#include <QPainter>
#include <QPainterPath>

#include <cmath>

namespace apr::gui {
namespace {

constexpr double margin = 6;
constexpr QColor plateColour(12, 14, 18, 185);
constexpr QColor inkColour(240, 242, 245);
constexpr QColor guideColour(90, 200, 255);
constexpr QColor measureColour(255, 224, 64);
constexpr QColor lossColour(255, 96, 48);

/// A round length for a bar of at most `longest` units.
double scaleBarLength(double longest) {
    const double decade = std::pow(10.0, std::floor(std::log10(longest)));
    return decade * (longest >= 5 * decade ? 5 : longest >= 2 * decade ? 2 : 1);
}

} // namespace

PaneMarks::PaneMarks(QPainter& painter, QRectF area) : m_painter(painter), m_area(area) {
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setFont(smallFont(painter.font()));
}

QRectF PaneMarks::tag(const QString& text, const QRectF& within, Qt::Alignment where, double before) {
    const QRectF inner = within.adjusted(margin + 5 + before, margin + 1, -margin - 5, -margin - 1);
    const int flags = where.toInt() | (where == Qt::AlignCenter ? Qt::TextWordWrap : 0);
    const QRectF words = QFontMetricsF(m_painter.font()).boundingRect(inner, flags, text);
    const QRectF plate = words.adjusted(-5 - before, -1, 5, 1);
    m_painter.setPen(Qt::NoPen);
    m_painter.setBrush(plateColour);
    m_painter.drawRoundedRect(plate, 4, 4);
    m_painter.setPen(inkColour);
    m_painter.drawText(words, flags, text);
    return plate;
}

void PaneMarks::scaleBar(double pixelsPerColumn, std::optional<double> columnWidthUm) {
    const double unitsPerPixel = columnWidthUm.value_or(1) / pixelsPerColumn;
    const double longest = std::clamp(m_area.width() / 4, 10.0, 140.0) * unitsPerPixel;
    const double length = scaleBarLength(columnWidthUm ? longest : std::max(1.0, longest));
    const double pixels = length / unitsPerPixel;
    const QRectF plate = tag(numberText(length) + (columnWidthUm ? " µm" : " px"), m_area,
                             Qt::AlignLeft | Qt::AlignBottom, pixels + 6);
    m_painter.fillRect(QRectF(plate.left() + 6, std::round(plate.center().y()) - 1, pixels, 3), inkColour);
}

void PaneMarks::divider(double x) {
    m_painter.fillRect(QRectF(x - 1, m_area.top(), 2, m_area.height()), inkColour);
    const QPointF grip(std::clamp(x, m_area.left() + 4, std::max(m_area.left() + 4, m_area.right() - 4)),
                       m_area.top() + dividerGripShare * m_area.height());
    m_painter.setPen(Qt::NoPen);
    m_painter.setBrush(inkColour);
    m_painter.drawEllipse(grip, 12, 12);
    m_painter.setBrush(plateColour);
    for (const double side : {-1.0, 1.0}) {
        m_painter.drawPolygon(QPolygonF{grip + QPointF(2.5 * side, -4.5), grip + QPointF(8 * side, 0),
                                        grip + QPointF(2.5 * side, 4.5)});
    }
    if (x > m_area.left() + 70) {
        tag(QObject::tr("Original"), QRectF(m_area.topLeft(), QPointF(x, m_area.bottom())),
            Qt::AlignRight | Qt::AlignTop);
    }
    if (x < m_area.right() - 110) {
        tag(QObject::tr("Reconstruction"), QRectF(QPointF(x, m_area.top()), m_area.bottomRight()),
            Qt::AlignLeft | Qt::AlignTop);
    }
}

void PaneMarks::cropBox(const QRectF& box) {
    QPainterPath outside;
    outside.addRect(m_area);
    outside.addRect(box.intersected(m_area));
    QColor veil(backdropColour);
    veil.setAlpha(150);
    m_painter.fillPath(outside, veil);
    m_painter.setPen(QPen(guideColour, 1.5));
    m_painter.setBrush(Qt::NoBrush);
    m_painter.drawRect(box);
    for (const QPointF& corner : {box.topLeft(), box.topRight(), box.bottomLeft(), box.bottomRight()}) {
        m_painter.fillRect(QRectF(corner - QPointF(3.5, 3.5), QSizeF(7, 7)), guideColour);
    }
}

void PaneMarks::crosshair(QPointF point) {
    QColor faint = guideColour;
    faint.setAlpha(140);
    m_painter.fillRect(QRectF(std::floor(point.x()), m_area.top(), 1, m_area.height()), faint);
    m_painter.fillRect(QRectF(m_area.left(), std::floor(point.y()), m_area.width(), 1), faint);
}

void PaneMarks::cursor(QPointF point) {
    for (const QPen& pen : {QPen(plateColour, 3.5), QPen(inkColour, 1.5)}) {
        m_painter.setPen(pen);
        for (const QPointF arm : {QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)}) {
            m_painter.drawLine(point + 4 * arm, point + 9 * arm);
        }
    }
}

void PaneMarks::lostPlaces(const QList<QRectF>& boxes) {
    // There may be thousands, and they are drawn again whenever the pointer moves.
    m_painter.setRenderHint(QPainter::Antialiasing, false);
    m_painter.setBrush(Qt::NoBrush);
    // The shadow sets them off from colour maps that have their colour.
    m_painter.setPen(plateColour);
    m_painter.translate(1, 1);
    m_painter.drawRects(boxes);
    m_painter.translate(-1, -1);
    m_painter.setPen(lossColour);
    m_painter.drawRects(boxes);
    m_painter.setRenderHint(QPainter::Antialiasing);
}

void PaneMarks::placeFrame(const QRectF& box) {
    for (const QPen& pen : {QPen(plateColour, 4), QPen(lossColour, 2)}) {
        m_painter.setPen(pen);
        for (const QPointF& corner : {box.topLeft(), box.topRight(), box.bottomLeft(), box.bottomRight()}) {
            const QPointF inwards = (box.center() - corner) / 2;
            m_painter.drawPolyline(
                QPolygonF{corner + QPointF(inwards.x(), 0), corner, corner + QPointF(0, inwards.y())});
        }
    }
}

void PaneMarks::measuredLine(const QLineF& line) {
    for (const QPen& pen : {QPen(plateColour, 3), QPen(measureColour, 1.2)}) {
        m_painter.setPen(pen);
        m_painter.setBrush(pen.color());
        m_painter.drawLine(line);
        m_painter.drawEllipse(line.p1(), 2.5, 2.5);
    }
}

void PaneMarks::measuredBox(const QRectF& box) {
    m_painter.setBrush(Qt::NoBrush);
    for (const QPen& pen : {QPen(plateColour, 3), QPen(measureColour, 1.2)}) {
        m_painter.setPen(pen);
        m_painter.drawRect(box);
    }
}

void PaneMarks::tintKey(int tints) {
    QRectF free = m_area;
    for (const Tint& tint : tintTable()) {
        if (tints & tint.flag) {
            const QRectF plate = tag(tint.label, free, Qt::AlignLeft | Qt::AlignTop, 13);
            m_painter.fillRect(QRectF(plate.left() + 5, plate.center().y() - 4, 8, 8), QColor(tint.colour));
            free.setTop(plate.bottom() + 2 - margin);
        }
    }
}

void PaneMarks::note(const QString& text, Qt::Alignment where) {
    tag(text, m_area, where);
}

} // namespace apr::gui
