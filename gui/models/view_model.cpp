#include "gui/models/view_model.h"

#include <QSettings>

#include <cmath>
#include <ranges>

namespace apr::gui {
namespace {

constexpr double largestZoom = 64;
constexpr double placeZoom = 6;
/// More would add up to white in a composite.
constexpr int mostChannelsAtFirst = 6;

QString contentKey(std::size_t layout, int pane) {
    return QString("view/content%1%2").arg(layout).arg(pane);
}

} // namespace

ViewModel::ViewModel(const StackModel& stack) : m_stack(stack) {
    using enum Content;
    m_contents[Tuning] = {{{Compare},
                           {Compare, Levels},
                           {Original, Gradient, Scale, Levels},
                           {Original, Original, Original, Levels}}};
    m_contents[AprAlone] = {{{Reconstruction},
                             {Reconstruction, Levels},
                             {Reconstruction, Levels, Outlines, Particles},
                             {Reconstruction, Reconstruction, Reconstruction, Levels}}};
    m_contents[AprWithOriginal] = {{{Compare},
                                    {Original, Reconstruction},
                                    {Original, Reconstruction, Error, Levels},
                                    {Original, Original, Original, Reconstruction}}};
    m_contents[Projecting] = m_contents[AprWithOriginal];
    m_contents[Projecting][static_cast<int>(Layout::Four)].back() = Compare;
    connect(&stack, &StackModel::stackChanged, this, &ViewModel::startNewStack);
    connect(&stack, &StackModel::descriptionChanged, this, &ViewModel::changed);
}

template <class Value>
void ViewModel::assign(Value& member, const Value& value) {
    if (member != value) {
        member = value;
        Q_EMIT changed();
    }
}

void ViewModel::startNewStack() {
    m_channel = 0;
    m_time = 0;
    m_zoom.reset();
    m_cursor.reset();
    m_place.reset();
    m_isProjecting = false;
    m_hiddenChannels.clear();
    for (int channel = mostChannelsAtFirst; channel < m_stack.description().channelCount(); ++channel) {
        m_hiddenChannels.insert(channel);
    }
    m_is3D = false;
    m_orientation = Orientation::XY;
    if (m_layout == Layout::Orthogonal && shape().z == 1) {
        m_layout = Layout::Four;
    }
    for (int axis = 0; axis < 3; ++axis) {
        m_position[axis] = along(shape(), axis) / 2;
        m_centre[axis] = along(shape(), axis) / 2.0;
    }
}

void ViewModel::setLayout(Layout layout) {
    m_layout = layout;
    m_is3D = false;
    m_activePane = 0;
    m_cursor.reset();
    Q_EMIT changed();
}

int ViewModel::paneCount() const {
    return m_is3D ? 0 : m_layout == Layout::One ? 1 : m_layout == Layout::Two ? 2 : maxPanes;
}

void ViewModel::setActivePane(int pane) {
    assign(m_activePane, pane);
}

bool ViewModel::canShow(Content content) const {
    const Needs open = m_stack.isTunable()        ? Needs::TunableStack
                       : m_stack.stack().original ? Needs::Original
                                                  : Needs::AprFile;
    return m_stack.isOpen() && infoOf(content).needs <= open &&
           (!m_isProjecting || infoOf(content).isProjectable());
}

ViewModel::Mode ViewModel::mode() const {
    const Stack& stack = m_stack.stack();
    return m_isProjecting ? Projecting : !stack.apr ? Tuning : stack.original ? AprWithOriginal : AprAlone;
}

Content ViewModel::content(int pane) const {
    const Content chosen = m_contents[mode()][static_cast<int>(m_layout)][pane];
    return canShow(chosen) ? chosen : Content::Reconstruction;
}

Content ViewModel::shownContent(int pane) const {
    const Content image = canShow(Content::Original) ? Content::Original : Content::Reconstruction;
    return m_flicked ? image : content(pane);
}

void ViewModel::setContent(int pane, Content content) {
    if (canShow(content)) {
        assign(m_contents[mode()][static_cast<int>(m_layout)][pane], content);
    }
}

void ViewModel::reveal(Content content) {
    set3D(false);
    setProjecting(m_isProjecting && infoOf(content).isProjectable());
    for (int pane = 0; pane < paneCount(); ++pane) {
        if (this->content(pane) == content) {
            return;
        }
    }
    setContent(m_activePane, content);
}

Orientation ViewModel::orientation(int pane) const {
    using enum Orientation;
    return m_layout == Layout::Orthogonal ? std::array{XY, YZ, XZ, XY}[pane] : m_orientation;
}

void ViewModel::setOrientation(Orientation orientation) {
    m_orientation = orientation;
    setLayout(m_layout == Layout::Orthogonal ? Layout::Four : m_layout);
}

void ViewModel::set3D(bool on) {
    m_isProjecting = m_isProjecting && !on;
    assign(m_is3D, on);
}

void ViewModel::setChannel(int channel) {
    assign(m_channel, std::clamp(channel, 0, m_stack.description().channelCount() - 1));
}

void ViewModel::setComposite(bool on) {
    assign(m_isComposite, on);
}

void ViewModel::setInComposite(int channel, bool on) {
    if (on) {
        m_hiddenChannels.erase(channel);
    } else if (std::ssize(m_hiddenChannels) + 1 < m_stack.description().channelCount()) {
        m_hiddenChannels.insert(channel);
    }
    Q_EMIT changed();
}

std::vector<int> ViewModel::shownChannels() const {
    std::vector channels{m_channel};
    for (int channel = 0; isComposite() && channel < m_stack.description().channelCount(); ++channel) {
        if (channel != m_channel && isInComposite(channel)) {
            channels.push_back(channel);
        }
    }
    return channels;
}

void ViewModel::setTime(int time) {
    assign(m_time, std::clamp(time, 0, m_stack.description().timePoints - 1));
}

void ViewModel::setPosition(const Voxel& position) {
    Voxel inside;
    for (int axis = 0; axis < 3; ++axis) {
        inside[axis] = std::clamp(position[axis], 0, along(shape(), axis) - 1);
    }
    assign(m_position, inside);
    if (m_cursor) {
        Voxel cursor = *m_cursor;
        const int normal = axesOf(orientation(m_cursorPane)).normal;
        cursor[normal] = m_position[normal];
        setCursor(m_cursorPane, cursor);
    }
}

void ViewModel::setSlice(int slice) {
    Voxel position = m_position;
    position[sliceAxis()] = slice;
    setPosition(position);
}

void ViewModel::setProjecting(bool on) {
    m_is3D = m_is3D && !on;
    assign(m_isProjecting, on);
}

void ViewModel::setSlab(std::optional<int> planes) {
    assign(m_slab, planes);
}

Range ViewModel::planes(Orientation orientation) const {
    const int axis = axesOf(orientation).normal;
    const int length = along(shape(), axis);
    const int depth = m_isProjecting ? std::clamp(m_slab.value_or(length), 1, length) : 1;
    const int first = std::clamp(m_position[axis] - depth / 2, 0, length - depth);
    return {first, first + depth};
}

void ViewModel::showPlace(int channel, int time, const Voxel& voxel) {
    constexpr int side = 2 * placeReach + 4;
    m_is3D = false;
    m_isProjecting = false;
    m_channel = std::clamp(channel, 0, m_stack.description().channelCount() - 1);
    m_time = std::clamp(time, 0, m_stack.description().timePoints - 1);
    m_hiddenChannels.erase(m_channel);
    m_place = {m_channel, m_time, voxel};
    // Planes are often far apart, so fewer of them must fit.
    m_zoom = std::min(std::max(zoom(), placeZoom), zoomToFit({side / 2, side, side}));
    m_centre = {voxel[0] + 0.5, voxel[1] + 0.5, voxel[2] + 0.5};
    // At the right edge, the divider leaves the original whole.
    m_divider = 1;
    setPosition(voxel);
    revealOriginalAndResult();
    Q_EMIT changed();
    setCursor(m_activePane, m_position);
}

void ViewModel::revealOriginalAndResult() {
    using enum Content;
    const auto paneWith = [this](Content one, Content other) {
        const auto panes = std::views::iota(0, paneCount());
        const auto found = std::ranges::find_if(
            panes, [&](int pane) { return content(pane) == one || content(pane) == other; });
        return found == panes.end() ? std::nullopt : std::optional(*found);
    };
    const std::optional<int> original = paneWith(Original, Compare);
    if (!original) {
        setContent(0, Original);
    }
    if (paneCount() > 1 && !paneWith(Reconstruction, Error)) {
        // Of the orthogonal planes, the first and the last lie the same way.
        const int partner = m_layout == Layout::Orthogonal ? maxPanes - 1 : 1;
        setContent(original == partner ? 0 : partner, Reconstruction);
    }
}

std::optional<Voxel> ViewModel::place() const {
    return m_place == std::tuple(m_channel, m_time, m_position) ? std::optional(m_position) : std::nullopt;
}

void ViewModel::setMarksLostPlaces(bool on) {
    assign(m_marksLostPlaces, on);
}

void ViewModel::setPaneSize(QSize size) {
    assign(m_paneSize, size.expandedTo({1, 1}));
}

PaneGeometry ViewModel::geometry(int pane) const {
    const PlaneAxes axes = axesOf(orientation(pane));
    return {orientation(pane),
            {along(shape(), axes.column), along(shape(), axes.row)},
            m_paneSize,
            {m_centre[axes.column], m_centre[axes.row]},
            zoom() * aspect(axes.column),
            zoom() * aspect(axes.row)};
}

Cut ViewModel::visibleCut(int pane) const {
    const Range shown = planes(orientation(pane));
    Cut cut = geometry(pane).visibleCut(shown.begin);
    cut.depth = shown.size();
    return cut;
}

Box ViewModel::suggestedCropBox() const {
    const Cut visible = visibleCut(m_activePane);
    Box box = Box::whole(shape());
    along(box, axesOf(visible.orientation).column) = visible.columns.grown(-visible.columns.size() / 6);
    along(box, axesOf(visible.orientation).row) = visible.rows.grown(-visible.rows.size() / 6);
    return box;
}

double ViewModel::aspect(int axis) const {
    const LengthsUm& size = m_stack.description().voxelSizeUm;
    return size[axis] && size[2] ? std::clamp(*size[axis] / *size[2], 1e-3, 1e3) : 1.0;
}

double ViewModel::zoomToFit(const Shape& voxels) const {
    double zoom = largestZoom;
    for (int pane = 0; pane < maxPanes; ++pane) {
        const PlaneAxes axes = axesOf(orientation(pane));
        zoom = std::min({zoom, m_paneSize.width() / (along(voxels, axes.column) * aspect(axes.column)),
                         m_paneSize.height() / (along(voxels, axes.row) * aspect(axes.row))});
    }
    return zoom;
}

void ViewModel::zoomAt(double zoom, int pane, QPointF pixel) {
    const QPointF anchor = geometry(pane).toPlane(pixel);
    m_zoom = std::clamp(zoom, std::min(1.0, fittingZoom() / 2), largestZoom);
    const PaneGeometry zoomed = geometry(pane);
    centreOn(pane, zoomed.centre + anchor - zoomed.toPlane(pixel));
}

void ViewModel::setZoom(double zoom) {
    zoomAt(zoom, m_activePane, QPointF(m_paneSize.width(), m_paneSize.height()) / 2);
}

void ViewModel::pan(int pane, QPointF pixels) {
    m_zoom = zoom();
    const PaneGeometry current = geometry(pane);
    centreOn(pane, current.toPlane(current.toScreen(current.centre) - pixels));
}

void ViewModel::centreOn(int pane, QPointF point) {
    const PlaneAxes axes = axesOf(orientation(pane));
    m_centre[axes.column] = std::clamp<double>(point.x(), 0, along(shape(), axes.column));
    m_centre[axes.row] = std::clamp<double>(point.y(), 0, along(shape(), axes.row));
    Q_EMIT changed();
}

void ViewModel::fit() {
    m_zoom.reset();
    m_centre = {shape().z / 2.0, shape().y / 2.0, shape().x / 2.0};
    Q_EMIT changed();
}

void ViewModel::setDivider(double share) {
    assign(m_divider, std::clamp(share, 0.0, 1.0));
}

void ViewModel::setFlicked(bool on) {
    assign(m_flicked, on);
}

void ViewModel::setTints(int flags) {
    assign(m_tints, flags);
}

std::optional<Voxel> ViewModel::voxelAt(int pane, QPointF pixel) const {
    const PaneGeometry current = geometry(pane);
    const QPointF point = current.toPlane(pixel);
    if (point.x() < 0 || point.y() < 0 || point.x() >= current.plane.width() ||
        point.y() >= current.plane.height()) {
        return {};
    }
    Voxel voxel = m_position;
    voxel[axesOf(current.orientation).column] = static_cast<int>(point.x());
    voxel[axesOf(current.orientation).row] = static_cast<int>(point.y());
    return voxel;
}

void ViewModel::setCursor(int pane, std::optional<Voxel> voxel) {
    m_cursorPane = pane;
    if (std::exchange(m_cursor, voxel) != voxel) {
        Q_EMIT cursorChanged();
    }
}

void ViewModel::saveState() const {
    QSettings stored;
    stored.setValue("view/layout", static_cast<int>(m_layout));
    stored.setValue("view/composite", m_isComposite);
    for (std::size_t layout = 0; layout < m_contents[Tuning].size(); ++layout) {
        for (int pane = 0; pane < maxPanes; ++pane) {
            stored.setValue(contentKey(layout, pane), infoOf(m_contents[Tuning][layout][pane]).title);
        }
    }
}

void ViewModel::restoreState() {
    const QSettings stored;
    for (std::size_t layout = 0; layout < m_contents[Tuning].size(); ++layout) {
        for (int pane = 0; pane < maxPanes; ++pane) {
            for (const ContentInfo& info : contentTable()) {
                if (stored.value(contentKey(layout, pane)).toString() == info.title) {
                    m_contents[Tuning][layout][pane] = info.content;
                }
            }
        }
    }
    m_isComposite = stored.value("view/composite").toBool();
    const int layout = stored.value("view/layout", static_cast<int>(m_layout)).toInt();
    setLayout(static_cast<Layout>(std::clamp(layout, 0, static_cast<int>(Layout::Orthogonal))));
}

} // namespace apr::gui
