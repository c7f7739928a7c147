#pragma once

#include "gui/widgets/controls/value_scale.h"

#include <QWidget>

#include <optional>

namespace apr::gui {

/// A small curve with labelled ends, whose points can be picked by mouse or keyboard.
class LinePlot final : public QWidget {
    Q_OBJECT

public:
    struct Curve {
        /// In the order of x.
        QList<QPointF> points;
        /// A tooltip for each point.
        QStringList descriptions;
        /// The point of the current settings, drawn as a ring.
        std::optional<QPointF> marker;
    };

    LinePlot(const QString& title, bool logarithmicX, std::function<QString(double)> xText, int height);

    void setCurve(Curve curve);
    [[nodiscard]] const Curve& curve() const { return m_curve; }
    [[nodiscard]] QPointF toScreen(QPointF point) const;

Q_SIGNALS:
    void pointPicked(int index);
    void shownChanged(bool shown);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void showEvent(QShowEvent*) override { Q_EMIT shownChanged(true); }
    void hideEvent(QHideEvent*) override { Q_EMIT shownChanged(false); }

private:
    [[nodiscard]] QRectF area() const;
    [[nodiscard]] int nearestPoint(double screenX) const;
    void paintAxes(QPainter& painter) const;

    std::function<QString(double)> m_xText;
    Curve m_curve;
    ValueScale m_x;
    ValueScale m_y;
    int m_hovered = -1;
};

} // namespace apr::gui
