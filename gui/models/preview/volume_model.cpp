#include "gui/models/preview/volume_model.h"

#include "engine/formats/apr/apr_file.h"
#include "engine/tuning/preview/particle_cloud.h"
#include "gui/models/qt_text.h"

#include <cmath>

namespace apr::gui {
namespace {

constexpr std::size_t aprMemoryBytes = std::size_t{256} << 20;
/// VTK spreads its colour table, of at most one texture row, over the whole range of the voxels, so a single
/// outlier would leave the rest one colour. Voxels reach at most this many times the contrast beyond it.
constexpr double valueReach = 50;

bool showsParticles(VolumeContent content) {
    return content == VolumeContent::ParticlesByLevel || content == VolumeContent::ParticlesByValue;
}

QString withSampleNote(const QString& note, bool provisional) {
    const QString sampled = VolumeModel::tr("Provisional: from a sample of the stack");
    return !provisional ? note : note.isEmpty() ? sampled : note + " · " + sampled;
}

void setVolume(VolumeScene& scene, ReducedVolume volume) {
    // The card would spread a NaN along every ray that meets it.
    std::ranges::transform(volume.values, volume.values.begin(), [&scene](float value) {
        return std::isnan(value) ? scene.lowest : std::clamp(value, scene.lowest, scene.highest);
    });
    const Shape step = volume.step;
    if (step.count() > 1) {
        scene.note = VolumeModel::tr("Reduced %1 × %2 × %3 (z, y, x) for the graphics card")
                         .arg(step.z)
                         .arg(step.y)
                         .arg(step.x);
    }
    scene.note = withSampleNote(scene.note, volume.provisional);
    scene.volume = std::move(volume);
}

void setCloud(VolumeScene& scene, const ParticleCloud& cloud) {
    const int finest = Levels(scene.shape).finest();
    for (const ParticlePoint& point : cloud.points) {
        scene.positions.insert(scene.positions.end(), {point.x, point.y, point.z});
        scene.pointValues.push_back(scene.content == VolumeContent::ParticlesByLevel
                                        ? static_cast<float>(finest - point.level)
                                        : point.value);
    }
    if (cloud.points.size() < cloud.total) {
        scene.note =
            VolumeModel::tr("Reduced to %1 of %2 particles for the graphics card")
                .arg(countText(std::ssize(cloud.points)), countText(static_cast<std::int64_t>(cloud.total)));
    }
    scene.note = withSampleNote(scene.note, cloud.provisional);
}

} // namespace

VolumeModel::VolumeModel(const StackModel& stack, const ViewModel& view, const DisplayModel& display,
                         PreviewModel& preview)
    : m_stack(stack), m_view(view), m_display(display), m_preview(preview) {
    connect(&stack, &StackModel::stackChanged, this, [this] {
        m_scene.reset();
        m_camera = {};
        Q_EMIT changed();
    });
    connect(&view, &ViewModel::changed, this, [this] {
        if (m_requested != std::tuple(m_view.is3D(), m_view.channel(), m_view.time())) {
            request();
        }
    });
    connect(&display, &DisplayModel::changed, this, &VolumeModel::followContrast);
    connect(&preview, &PreviewModel::settled, this, &VolumeModel::request);
    connect(&m_aprWorker, &TaskWorker::failed, this, &VolumeModel::failed);
}

void VolumeModel::setLimits(const VolumeLimits& limits) {
    m_limits = limits;
    request();
}

VolumeContent VolumeModel::content() const {
    return m_stack.stack().apr && m_content == VolumeContent::Original ? VolumeContent::Reconstruction
                                                                       : m_content;
}

void VolumeModel::setContent(VolumeContent content) {
    m_content = content;
    request();
    Q_EMIT changed();
}

void VolumeModel::setShowsMaximum(bool on) {
    m_showsMaximum = on;
    Q_EMIT changed();
}

void VolumeModel::turn(double azimuth, double elevation) {
    m_camera.azimuth += azimuth;
    m_camera.elevation = std::clamp(m_camera.elevation + elevation, -89.0, 89.0);
    Q_EMIT changed();
}

void VolumeModel::shift(QPointF by) {
    m_camera.shift += by;
    Q_EMIT changed();
}

void VolumeModel::zoomBy(double factor) {
    m_camera.zoom = std::clamp(m_camera.zoom * factor, 0.3, 50.0);
    Q_EMIT changed();
}

void VolumeModel::resetCamera() {
    m_camera = {};
    Q_EMIT changed();
}

void VolumeModel::followContrast() {
    const ColourRamp now = m_display.ramp();
    const ColourRamp& then = m_requestedContrast;
    const double span = then.high - then.low;
    const bool stillServes = now.low >= then.low - valueReach * span &&
                             now.high <= then.high + valueReach * span && now.high - now.low >= span / 8;
    if (!stillServes) {
        request();
    }
}

void VolumeModel::request() {
    m_requestedContrast = m_display.ramp();
    m_requested = {m_view.is3D(), m_view.channel(), m_view.time()};
    m_aprWorker.cancelAll();
    m_preview.worker().tasks().cancel(PreviewWorker::Volume);
    if (!m_view.is3D() || !m_limits) {
        return;
    }
    VolumeScene wanted;
    wanted.content = content();
    const int channel = m_preview.seriesChannel().value_or(0);
    wanted.channel = m_stack.stack().apr ? m_view.channel() : m_preview.input().subject.channels[channel];
    const ColourRamp contrast = m_display.ramp(wanted.channel);
    wanted.lowest = static_cast<float>(std::lerp(contrast.low, contrast.high, -valueReach));
    wanted.highest = static_cast<float>(std::lerp(contrast.low, contrast.high, 1 + valueReach));
    if (m_stack.stack().apr) {
        wanted.shape = m_stack.description().shape;
        requestFromApr(wanted);
        return;
    }
    wanted.shape = m_preview.input().subject.region.shape();
    m_preview.worker().submit(PreviewWorker::Volume, [this, wanted, channel, limits = *m_limits](
                                                         Preview& preview, const TaskContext& context) {
        VolumeScene scene = wanted;
        if (showsParticles(scene.content)) {
            setCloud(scene, preview.particleCloud(channel, limits.points, context.control));
        } else {
            const Layer layer =
                scene.content == VolumeContent::Original ? Layer::Original : Layer::Reconstruction;
            setVolume(scene,
                      preview.reducedVolume(layer, channel, limits.voxels, limits.side, context.control));
        }
        receive(std::move(scene), context);
    });
}

void VolumeModel::requestFromApr(const VolumeScene& wanted) {
    m_aprWorker.submit(0, [this, wanted, file = m_stack.stack().apr, time = m_view.time(),
                           limits = *m_limits](const TaskContext& context) {
        VolumeScene scene = wanted;
        if (showsParticles(scene.content)) {
            setCloud(scene,
                     particleCloud(file->particles(scene.channel, time), 0, limits.points, context.control));
        } else {
            Preview reader(seriesOf({file->volume(scene.channel, time)}), aprMemoryBytes);
            setVolume(scene,
                      reader.reducedVolume(Layer::Original, 0, limits.voxels, limits.side, context.control));
        }
        receive(std::move(scene), context);
    });
}

void VolumeModel::receive(VolumeScene scene, const TaskContext& context) {
    context.deliver([this, finished = std::make_shared<const VolumeScene>(std::move(scene))] {
        m_scene = finished;
        Q_EMIT changed();
    });
}

} // namespace apr::gui
