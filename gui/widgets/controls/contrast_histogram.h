#pragma once

#include "engine/tuning/preview/preview_results.h"

#include <QWidget>

namespace apr::gui {

/// A histogram with a draggable minimum and maximum.
class ContrastHistogram final : public QWidget {
    Q_OBJECT

public:
    ContrastHistogram();

    void present(const Histogram& histogram, bool logarithmicCounts, double minimum, double maximum);

Q_SIGNALS:
    void minimumDragged(double value);
    void maximumDragged(double value);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;

private:
    [[nodiscard]] QRectF area() const;
    [[nodiscard]] double xOf(double value) const;

    Histogram m_histogram;
    bool m_logarithmicCounts = true;
    double m_minimum = 0;
    double m_maximum = 1;
    bool m_draggingMaximum = false;
};

} // namespace apr::gui
