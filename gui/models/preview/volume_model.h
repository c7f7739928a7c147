#pragma once

#include "gui/models/display_model.h"
#include "gui/models/preview/preview_model.h"

namespace apr::gui {

enum class VolumeContent : std::uint8_t { Original, Reconstruction, ParticlesByLevel, ParticlesByValue };

/// What the graphics card can hold and draw smoothly.
struct VolumeLimits {
    std::int64_t voxels = 0;
    int side = 0;
    std::size_t points = 0;
};

/// A volume or points, never both.
struct VolumeScene {
    VolumeContent content = VolumeContent::Original;
    /// The full size of the voxels shown, before any reduction.
    Shape shape;
    int channel = 0;
    /// Clamped to `lowest` and `highest`, which lie far outside the contrast.
    ReducedVolume volume;
    float lowest = 0;
    float highest = 0;
    /// x, y and z of each point.
    std::vector<float> positions;
    /// Each point's value, or the exponent of its cell's side.
    std::vector<float> pointValues;
    /// Says how the scene was reduced, if it was.
    QString note;
};

struct VolumeCamera {
    /// In degrees, from looking along z.
    double azimuth = -25;
    double elevation = 25;
    double zoom = 1.15;
    /// In half widths and half heights of the view.
    QPointF shift;
};

/// What the 3D view shows. It is worked out only while that view is on show.
class VolumeModel final : public QObject {
    Q_OBJECT

public:
    VolumeModel(const StackModel& stack, const ViewModel& view, const DisplayModel& display,
                PreviewModel& preview);

    void setLimits(const VolumeLimits& limits);
    [[nodiscard]] VolumeContent content() const;
    void setContent(VolumeContent content);

    /// Maximum-intensity projection, or else translucent volume rendering.
    [[nodiscard]] bool showsMaximum() const { return m_showsMaximum; }
    void setShowsMaximum(bool on);

    [[nodiscard]] const VolumeCamera& camera() const { return m_camera; }
    void turn(double azimuth, double elevation);
    void shift(QPointF by);
    void zoomBy(double factor);
    void resetCamera();

    /// Null until the first scene has been computed.
    [[nodiscard]] const std::shared_ptr<const VolumeScene>& scene() const { return m_scene; }
    [[nodiscard]] bool isIdle() const { return m_aprWorker.isIdle(); }

Q_SIGNALS:
    void changed();
    void failed(const apr::Message& message);

private:
    void followContrast();
    void request();
    void requestFromApr(const VolumeScene& wanted);
    void receive(VolumeScene scene, const TaskContext& context);

    const StackModel& m_stack;
    const ViewModel& m_view;
    const DisplayModel& m_display;
    PreviewModel& m_preview;
    std::optional<VolumeLimits> m_limits;
    VolumeContent m_content = VolumeContent::Original;
    bool m_showsMaximum = true;
    VolumeCamera m_camera;
    /// Whether 3D was on at the last request, and the channel and time.
    std::tuple<bool, int, int> m_requested;
    ColourRamp m_requestedContrast;
    std::shared_ptr<const VolumeScene> m_scene;
    TaskWorker m_aprWorker;
};

} // namespace apr::gui
