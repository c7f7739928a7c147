#pragma once

#include "gui/models/pane_geometry.h"

class QLineF;
class QPainter;

namespace apr::gui {

/// How far down the pane the divider has its grip. The middle is left free for what the user looks at.
inline constexpr double dividerGripShare = 0.78;

/// Draws the marks that lie over a picture. Positions are the widget's.
class PaneMarks {
public:
    PaneMarks(QPainter& painter, QRectF area);

    /// `pixelsPerColumn` counts the widget's pixels.
    void scaleBar(double pixelsPerColumn, std::optional<double> columnWidthUm);
    void divider(double x);
    void cropBox(const QRectF& box);
    /// Where the other planes cut this one.
    void crosshair(QPointF point);
    /// Where the pointer is in another pane.
    void cursor(QPointF point);
    void lostPlaces(const QList<QRectF>& boxes);
    /// Corners around the place that is on show.
    void placeFrame(const QRectF& box);
    /// A dot marks where the profile begins.
    void measuredLine(const QLineF& line);
    void measuredBox(const QRectF& box);
    void tintKey(int tints);
    void note(const QString& text, Qt::Alignment where);

private:
    /// Light text on a dark plate. `before` leaves room on its left. Returns the plate.
    QRectF tag(const QString& text, const QRectF& within, Qt::Alignment where, double before = 0);

    QPainter& m_painter;
    QRectF m_area;
};

} // namespace apr::gui
