#include "gui/views/pane_surface.h"

#include "gui/views/pane_marks.h"
#include "gui/widgets/controls/parts.h"

#include <QMouseEvent>
#include <QPainter>

#include <cmath>

namespace apr::gui {
namespace {

constexpr double gripReach = 7;
constexpr int wheelNotch = 120;

Qt::CursorShape cursorFor(Qt::Edges edges) {
    const bool across = edges.testAnyFlags(Qt::LeftEdge | Qt::RightEdge);
    const bool down = edges.testAnyFlags(Qt::TopEdge | Qt::BottomEdge);
    if (across && down) {
        return edges.testFlag(Qt::LeftEdge) == edges.testFlag(Qt::TopEdge) ? Qt::SizeFDiagCursor
                                                                           : Qt::SizeBDiagCursor;
    }
    return across ? Qt::SizeHorCursor : down ? Qt::SizeVerCursor : Qt::CrossCursor;
}

/// The tints that the settings can give at all.
int possibleTints(const PaneModels& models) {
    const ThresholdOverrides chosen = models.settings.settings().overridesFor(models.view.channel());
    const int onFields = ByGradientThreshold | ByScaleFloor | (chosen.scaleCutoff ? ByScaleCutoff : 0);
    return (models.settings.settings().isGuardOnly() ? 0 : onFields) |
           (chosen.intensity ? ByIntensityThreshold : 0) |
           (models.settings.settings().mask.empty() ? 0 : ByMask);
}

} // namespace

PaneSurface::PaneSurface(const PaneModels& models, int pane) : m_models(models), m_pane(pane) {
    nameWidget(this, tr("View %1").arg(pane + 1));
    setMouseTracking(true);
    setFocusPolicy(Qt::WheelFocus);
    setAttribute(Qt::WA_NoMousePropagation);
    const auto redraw = [this] { update(); };
    connect(&models.view, &ViewModel::changed, this, redraw);
    connect(&models.view, &ViewModel::cursorChanged, this, redraw);
    connect(&models.settings, &SettingsModel::changed, this, redraw);
    connect(&models.lostPlaces, &LostPlacesModel::changed, this, redraw);
    connect(&models.measures, &MeasureModel::changed, this, redraw);
    connect(&models.pictures, &PictureModel::pictureChanged, this, redraw);
    connect(&models.preview, &PreviewModel::activityChanged, this, redraw);
}

QPointF PaneSurface::toWidget(QPointF planePoint) const {
    return m_models.view.geometry(m_pane).toScreen(planePoint) / devicePixelRatio();
}

std::optional<Box> PaneSurface::cropRegion() const {
    return m_draggedRegion ? m_draggedRegion : m_models.settings.selection().region;
}

QRectF PaneSurface::cropRectangle(const Box& region) const {
    const PlaneAxes axes = axesOf(m_models.view.orientation(m_pane));
    const Range columns = along(region, axes.column);
    const Range rows = along(region, axes.row);
    return {toWidget(QPointF(columns.begin, rows.begin)), toWidget(QPointF(columns.end, rows.end))};
}

void PaneSurface::paintEvent(QPaintEvent*) {
    const ViewModel& view = m_models.view;
    QPainter painter(this);
    PaneMarks marks(painter, rect());
    if (const std::optional<Box> region = cropRegion()) {
        marks.cropBox(cropRectangle(*region));
    }
    paintPlaces(marks);
    paintMeasure(marks);
    paintCursors(marks);
    if (view.shownContent(m_pane) == Content::Compare) {
        marks.divider(view.divider() * width());
    }
    marks.scaleBar(view.geometry(m_pane).pixelsPerColumn / devicePixelRatio(),
                   m_models.stack.description().voxelSizeUm[axesOf(view.orientation(m_pane)).column]);
    paintNotes(marks);
}

QRectF PaneSurface::boxAround(QPointF planePoint, double reach) const {
    constexpr double leastPixels = 3;
    const QPointF middle = toWidget(planePoint);
    const QPointF half = toWidget(planePoint + QPointF(reach, reach)) - middle;
    const QPointF shown(std::max(half.x(), leastPixels), std::max(half.y(), leastPixels));
    return {middle - shown, middle + shown};
}

void PaneSurface::paintPlaces(PaneMarks& marks) const {
    const ViewModel& view = m_models.view;
    const PlaneAxes axes = axesOf(view.orientation(m_pane));
    QRectF clear;
    if (const std::optional<Voxel> place = view.place()) {
        clear = boxAround({(*place)[axes.column] + 0.5, (*place)[axes.row] + 0.5}, ViewModel::placeReach);
        const QRectF inside = QRectF(rect()).adjusted(2, 2, -2, -2);
        marks.placeFrame(inside.contains(clear.center()) ? clear.intersected(inside) : clear);
    }
    const LostPlaces* lost = m_models.lostPlaces.of(view.channel());
    if (lost == nullptr || !view.marksLostPlaces()) {
        return;
    }
    const Range planes = view.planes(view.orientation(m_pane));
    QList<QRectF> boxes;
    for (const LostPlace& place : lost->worst) {
        // A place is two voxels wide, and is marked one plane further to each side.
        if (Range{along(place, axes.normal) - 1, along(place, axes.normal) + 3}.clippedTo(planes).empty()) {
            continue;
        }
        const QRectF box = boxAround(QPointF(along(place, axes.column) + 1, along(place, axes.row) + 1), 3);
        if (box.intersects(rect()) && !box.intersects(clear)) {
            boxes << box;
        }
    }
    marks.lostPlaces(boxes);
}

void PaneSurface::paintMeasure(PaneMarks& marks) const {
    const std::optional<MeasuredShape> shape = m_models.measures.shape();
    if (!shape || shape->frame.orientation != m_models.view.orientation(m_pane)) {
        return;
    }
    if (shape->tool == Tool::Box) {
        marks.measuredBox(cropRectangle(shape->bounds()));
    } else {
        const QPointF middle(0.5, 0.5);
        marks.measuredLine({toWidget(shape->from + middle), toWidget(shape->to + middle)});
    }
}

void PaneSurface::paintCursors(PaneMarks& marks) const {
    const ViewModel& view = m_models.view;
    const PlaneAxes axes = axesOf(view.orientation(m_pane));
    const auto middleOf = [&](const Voxel& voxel) {
        return toWidget({voxel[axes.column] + 0.5, voxel[axes.row] + 0.5});
    };
    if (view.layout() == Layout::Orthogonal && !view.place()) {
        marks.crosshair(middleOf(view.position()));
    }
    if (view.cursor() && view.cursor() != view.place() && !underMouse()) {
        marks.cursor(middleOf(*view.cursor()));
    }
}

void PaneSurface::paintNotes(PaneMarks& marks) const {
    const PreviewModel& preview = m_models.preview;
    const std::shared_ptr<const Picture>& picture = m_models.pictures.picture(m_pane);
    if (!picture) {
        return;
    }
    const PaneScene& scene = picture->scene;
    marks.tintKey(scene.tints & possibleTints(m_models));
    if (m_models.view.shownContent(m_pane) != m_models.view.content(m_pane)) {
        marks.note(infoOf(scene.content).title, Qt::AlignRight | Qt::AlignTop);
    }
    const Qt::Alignment corner = Qt::AlignRight | Qt::AlignBottom;
    const auto isUnfinished = [](const std::shared_ptr<const Slice>& slice) {
        return slice && slice->image.unfinished;
    };
    if (isUnfinished(scene.image) || isUnfinished(scene.layer)) {
        marks.note(tr("Working… (quicker when zoomed in)"), corner);
        return;
    }
    if (!infoOf(scene.content).layer) {
        return;
    }
    if (scene.layer && scene.layer->image.pixels.empty()) {
        marks.note(preview.seriesChannel() ? tr("Outside the crop box") : tr("This channel is not converted"),
                   Qt::AlignCenter);
    } else if (!preview.error().empty()) {
        marks.note(tr("No preview"), Qt::AlignCenter);
    } else if (preview.isSlow() && !preview.slicesAreCurrent()) {
        marks.note(tr("Working… (quicker when zoomed in)"), corner);
    } else if (scene.layer && scene.layer->image.provisional &&
               (preview.isSlow() || (preview.counts() && !preview.counts()->exact))) {
        marks.note(tr("Particles 8+ wide are provisional"), corner);
    }
}

PaneSurface::Grip PaneSurface::gripAt(QPointF point) const {
    const ViewModel& view = m_models.view;
    Grip grip;
    const double dividerReach = std::abs(point.y() - dividerGripShare * height()) < 14 ? 16 : gripReach;
    grip.divider = view.content(m_pane) == Content::Compare &&
                   std::abs(point.x() - view.divider() * width()) <= dividerReach;
    const std::optional<Box> region = cropRegion();
    if (grip.divider || !region) {
        return grip;
    }
    const QRectF box = cropRectangle(*region);
    if (box.adjusted(-gripReach, -gripReach, gripReach, gripReach).contains(point)) {
        const bool left = point.x() < box.center().x();
        const bool top = point.y() < box.center().y();
        grip.cropEdges.setFlag(left ? Qt::LeftEdge : Qt::RightEdge,
                               std::abs(point.x() - (left ? box.left() : box.right())) <= gripReach);
        grip.cropEdges.setFlag(top ? Qt::TopEdge : Qt::BottomEdge,
                               std::abs(point.y() - (top ? box.top() : box.bottom())) <= gripReach);
    }
    return grip;
}

void PaneSurface::mousePressEvent(QMouseEvent* event) {
    m_models.view.setActivePane(m_pane);
    m_grip = gripAt(event->position());
    m_grip.measures = m_models.measures.tool() != Tool::None && event->button() == Qt::LeftButton;
    m_pointer = event->position();
    m_dragged = false;
}

void PaneSurface::mouseMoveEvent(QMouseEvent* event) {
    ViewModel& view = m_models.view;
    const QPointF point = event->position();
    if (event->buttons() == Qt::NoButton) {
        const Grip grip = gripAt(point);
        setCursor(grip.divider ? Qt::SplitHCursor : cursorFor(grip.cropEdges));
        view.setCursor(m_pane, view.voxelAt(m_pane, point * devicePixelRatio()));
        return;
    }
    m_dragged = m_dragged || (point - m_pointer).manhattanLength() > 3;
    if (m_grip.divider) {
        view.setDivider(point.x() / width());
    } else if (m_grip.cropEdges) {
        dragCrop(point);
    } else if (m_dragged && m_grip.measures) {
        dragMeasure(point);
        view.setCursor(m_pane, view.voxelAt(m_pane, point * devicePixelRatio()));
    } else if (m_dragged) {
        view.pan(m_pane, (point - std::exchange(m_pointer, point)) * devicePixelRatio());
    }
}

void PaneSurface::dragCrop(QPointF point) {
    const PaneGeometry geometry = m_models.view.geometry(m_pane);
    const QPoint corner = geometry.toPlane(point * devicePixelRatio()).toPoint();
    Box region = cropRegion().value_or(m_models.settings.region());
    const auto move = [this](Range& range, int to, int length, Qt::Edge first, Qt::Edge last) {
        if (m_grip.cropEdges.testFlag(first)) {
            range.begin = std::clamp(to, 0, range.end - 1);
        } else if (m_grip.cropEdges.testFlag(last)) {
            range.end = std::clamp(to, range.begin + 1, length);
        }
    };
    const PlaneAxes axes = axesOf(geometry.orientation);
    move(along(region, axes.column), corner.x(), geometry.plane.width(), Qt::LeftEdge, Qt::RightEdge);
    move(along(region, axes.row), corner.y(), geometry.plane.height(), Qt::TopEdge, Qt::BottomEdge);
    m_draggedRegion = region;
    update();
}

void PaneSurface::dragMeasure(QPointF point) {
    const PaneGeometry geometry = m_models.view.geometry(m_pane);
    const auto voxelAt = [&](QPointF at) {
        const QPointF inPlane = geometry.toPlane(at * devicePixelRatio());
        return QPoint(static_cast<int>(inPlane.x()), static_cast<int>(inPlane.y()));
    };
    m_models.measures.draw(geometry.orientation, voxelAt(m_pointer), voxelAt(point));
}

void PaneSurface::mouseReleaseEvent(QMouseEvent* event) {
    ViewModel& view = m_models.view;
    if (m_draggedRegion) {
        m_models.settings.setRegion(std::exchange(m_draggedRegion, std::nullopt));
    } else if (const auto voxel = view.voxelAt(m_pane, event->position() * devicePixelRatio());
               voxel && !m_dragged) {
        view.setPosition(*voxel);
    }
}

void PaneSurface::wheelEvent(QWheelEvent* event) {
    ViewModel& view = m_models.view;
    const int turn = event->angleDelta().y();
    if (event->modifiers().testFlag(Qt::ControlModifier)) {
        // Touchpads send fractions of a notch.
        m_wheelRest += turn;
        view.setActivePane(m_pane);
        view.setSlice(view.slice() + m_wheelRest / wheelNotch);
        m_wheelRest %= wheelNotch;
    } else {
        view.zoomAt(view.zoom() * std::pow(1.25, static_cast<double>(turn) / wheelNotch), m_pane,
                    event->position() * devicePixelRatio());
    }
}

void PaneSurface::leaveEvent(QEvent*) {
    m_models.view.setCursor(m_pane, {});
}

void PaneSurface::focusInEvent(QFocusEvent*) {
    if (m_pane < m_models.view.paneCount()) {
        m_models.view.setActivePane(m_pane);
    }
}

} // namespace apr::gui
