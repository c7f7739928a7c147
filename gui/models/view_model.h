#pragma once

#include "gui/models/pane_content.h"
#include "gui/models/pane_geometry.h"
#include "gui/models/stack_model.h"

#include <set>

namespace apr::gui {

enum class Layout : std::uint8_t { One, Two, Four, Orthogonal };
inline constexpr int maxPanes = 4;

/// What the panes show and where they look. They share the slice, the zoom and the cursor.
class ViewModel final : public QObject {
    Q_OBJECT

public:
    static constexpr int allTints =
        ByIntensityThreshold | ByGradientThreshold | ByScaleFloor | ByScaleCutoff | ByMask;

    explicit ViewModel(const StackModel& stack);

    [[nodiscard]] Layout layout() const { return m_layout; }
    void setLayout(Layout layout);
    /// 0 while the 3D view is shown.
    [[nodiscard]] int paneCount() const;
    [[nodiscard]] int activePane() const { return m_activePane; }
    void setActivePane(int pane);
    [[nodiscard]] bool canShow(Content content) const;
    /// What the user chose for the pane.
    [[nodiscard]] Content content(int pane) const;
    /// The same, except that every pane shows the image itself while the user holds Shift.
    [[nodiscard]] Content shownContent(int pane) const;
    void setContent(int pane, Content content);
    /// Keeps the panes if one shows it already; otherwise changes the active one.
    void reveal(Content content);
    [[nodiscard]] Orientation orientation(int pane) const;
    void setOrientation(Orientation orientation);
    [[nodiscard]] bool is3D() const { return m_is3D; }
    void set3D(bool on);

    [[nodiscard]] int channel() const { return m_channel; }
    void setChannel(int channel);
    /// The images of several channels are drawn together, each in its own colour.
    [[nodiscard]] bool isComposite() const {
        return m_isComposite && m_stack.description().channelCount() > 1;
    }
    void setComposite(bool on);
    [[nodiscard]] bool isInComposite(int channel) const { return !m_hiddenChannels.contains(channel); }
    void setInComposite(int channel, bool on);
    /// The channel in view, and then the others of a composite.
    [[nodiscard]] std::vector<int> shownChannels() const;
    [[nodiscard]] int time() const { return m_time; }
    void setTime(int time);
    /// The voxel that the planes pass through.
    [[nodiscard]] const Voxel& position() const { return m_position; }
    void setPosition(const Voxel& position);
    /// The axis along which the active pane's slices follow each other.
    [[nodiscard]] int sliceAxis() const { return axesOf(orientation(m_activePane)).normal; }
    [[nodiscard]] int slice() const { return m_position[sliceAxis()]; }
    [[nodiscard]] int sliceCount() const { return along(shape(), sliceAxis()); }
    void setSlice(int slice);
    /// The panes show maximum projections. They have contents of their own meanwhile.
    [[nodiscard]] bool isProjecting() const { return m_isProjecting; }
    void setProjecting(bool on);
    /// How many planes around the position are projected; empty for all.
    [[nodiscard]] std::optional<int> slab() const { return m_slab; }
    void setSlab(std::optional<int> planes);
    /// The plane that a view of this orientation shows, or those that it projects.
    [[nodiscard]] Range planes(Orientation orientation) const;
    /// Brings the voxel to the middle, magnified, with nothing drawn over it. One pane then shows the
    /// original, and another, if there is one, what is kept of it.
    void showPlace(int channel, int time, const Voxel& voxel);
    /// The voxel of showPlace(), for as long as the planes pass through it.
    [[nodiscard]] std::optional<Voxel> place() const;
    /// The voxels to each side of a place that are kept clear.
    static constexpr int placeReach = 6;
    [[nodiscard]] bool marksLostPlaces() const { return m_marksLostPlaces; }
    void setMarksLostPlaces(bool on);

    /// In device pixels; all panes have one size.
    void setPaneSize(QSize size);
    [[nodiscard]] PaneGeometry geometry(int pane) const;
    [[nodiscard]] Cut visibleCut(int pane) const;
    /// The middle of what the active pane shows, through every slice.
    [[nodiscard]] Box suggestedCropBox() const;
    /// A voxel's extent along `axis`, as a multiple of its width.
    [[nodiscard]] double aspect(int axis) const;
    /// Device pixels per voxel along x.
    [[nodiscard]] double zoom() const { return m_zoom.value_or(fittingZoom()); }
    /// The point under `pixel` of `pane` stays where it is.
    void zoomAt(double zoom, int pane, QPointF pixel);
    void setZoom(double zoom);
    void pan(int pane, QPointF pixels);
    /// Shows the whole plane, at any size of the window.
    void fit();

    /// The share of a "before and after" pane that shows the original.
    [[nodiscard]] double divider() const { return m_divider; }
    void setDivider(double share);
    void setFlicked(bool on);
    /// The Suppression flags to tint.
    [[nodiscard]] int tints() const { return m_isProjecting ? 0 : m_tints; }
    void setTints(int flags);

    /// The voxel under the pointer.
    [[nodiscard]] const std::optional<Voxel>& cursor() const { return m_cursor; }
    [[nodiscard]] int cursorPane() const { return m_cursorPane; }
    [[nodiscard]] std::optional<Voxel> voxelAt(int pane, QPointF pixel) const;
    void setCursor(int pane, std::optional<Voxel> voxel);

    void saveState() const;
    void restoreState();

Q_SIGNALS:
    /// Anything but the cursor has changed.
    void changed();
    void cursorChanged();

private:
    using Contents = std::array<std::array<Content, maxPanes>, 4>;

    /// Each has its own choice of contents.
    enum Mode : std::uint8_t { Tuning, AprAlone, AprWithOriginal, Projecting };

    [[nodiscard]] Mode mode() const;
    [[nodiscard]] const Shape& shape() const { return m_stack.description().shape; }
    [[nodiscard]] double fittingZoom() const { return zoomToFit(shape()); }
    /// At which every pane holds so many voxels.
    [[nodiscard]] double zoomToFit(const Shape& voxels) const;
    void startNewStack();
    void centreOn(int pane, QPointF point);
    void revealOriginalAndResult();
    template <class Value>
    void assign(Value& member, const Value& value);

    const StackModel& m_stack;
    Layout m_layout = Layout::Four;
    /// By mode and layout.
    std::array<Contents, 4> m_contents;
    int m_activePane = 0;
    Orientation m_orientation = Orientation::XY;
    bool m_is3D = false;
    int m_channel = 0;
    bool m_isComposite = false;
    std::set<int> m_hiddenChannels;
    bool m_isProjecting = false;
    std::optional<int> m_slab;
    int m_time = 0;
    Voxel m_position{};
    QSize m_paneSize{512, 512};
    std::array<double, 3> m_centre{};
    /// Empty while the plane is fitted.
    std::optional<double> m_zoom;
    double m_divider = 0.5;
    bool m_flicked = false;
    int m_tints = 0;
    bool m_marksLostPlaces = true;
    /// Its channel, time point and voxel.
    std::optional<std::tuple<int, int, Voxel>> m_place;
    std::optional<Voxel> m_cursor;
    int m_cursorPane = 0;
};

} // namespace apr::gui
