#pragma once

#include "engine/base/geometry.h"
#include "gui/views/shown_models.h"

#include <QWidget>

#include <optional>

namespace apr::gui {

class PaneMarks;

/// The clear sheet over a pane's picture. It takes the mouse and carries the marks.
class PaneSurface final : public QWidget {
    Q_OBJECT

public:
    PaneSurface(const PaneModels& models, int pane);

    /// Where a point of the plane lies in this widget.
    [[nodiscard]] QPointF toWidget(QPointF planePoint) const;

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void focusInEvent(QFocusEvent* event) override;

private:
    /// What a drag from some point would move.
    struct Grip {
        bool divider = false;
        Qt::Edges cropEdges;
        /// The drag draws a line or a box.
        bool measures = false;
    };

    [[nodiscard]] std::optional<Box> cropRegion() const;
    [[nodiscard]] QRectF cropRectangle(const Box& region) const;
    [[nodiscard]] Grip gripAt(QPointF point) const;
    void dragCrop(QPointF point);
    void dragMeasure(QPointF point);
    /// Reaches `reach` voxels to each side of the point of the plane, and a few pixels at least.
    [[nodiscard]] QRectF boxAround(QPointF planePoint, double reach) const;
    void paintPlaces(PaneMarks& marks) const;
    void paintMeasure(PaneMarks& marks) const;
    void paintCursors(PaneMarks& marks) const;
    void paintNotes(PaneMarks& marks) const;

    PaneModels m_models;
    int m_pane;
    Grip m_grip;
    QPointF m_pointer;
    bool m_dragged = false;
    /// The crop box during a drag. The settings get it only when the mouse is released.
    std::optional<Box> m_draggedRegion;
    int m_wheelRest = 0;
};

} // namespace apr::gui
