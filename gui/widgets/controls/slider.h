#pragma once

#include "engine/tuning/preview/preview_results.h"
#include "gui/widgets/controls/value_scale.h"

#include <QSlider>

namespace apr::gui {

/// A horizontal slider that jumps to where it is pressed. With room for a histogram, its handle continues as
/// a line through it.
class Slider final : public QSlider {
    Q_OBJECT

public:
    explicit Slider(const QString& name);

    /// `colour` marks the part below the line.
    void makeRoomForHistogram(const QColor& colour);
    void setHistogram(Histogram histogram, const ValueScale& axis);
    /// A tick at a share of the width, for the default or automatic value.
    void setMark(std::optional<double> share);

    [[nodiscard]] QSize sizeHint() const override;
    [[nodiscard]] QSize minimumSizeHint() const override { return sizeHint(); }

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;

private:
    [[nodiscard]] QRectF track() const;
    void paintHistogram(QPainter& painter, double lineX) const;

    std::optional<QColor> m_histogramColour;
    Histogram m_histogram;
    ValueScale m_axis;
    std::optional<double> m_mark;
};

} // namespace apr::gui
