#include "gui/models/painting/picture_model.h"

#include "engine/formats/apr/apr_file.h"

#include <cmath>

namespace apr::gui {

PictureModel::PictureModel(const StackModel& stack, const ViewModel& view, const DisplayModel& display,
                           const ImageModel& image, const PreviewModel& preview)
    : m_stack(stack), m_view(view), m_display(display), m_image(image), m_preview(preview) {
    connect(&stack, &StackModel::stackChanged, this, [this] {
        m_worker.cancelAll();
        m_scenes = {};
        m_pictures = {};
    });
    connect(&view, &ViewModel::changed, this, &PictureModel::refresh);
    connect(&display, &DisplayModel::changed, this, &PictureModel::refresh);
    connect(&image, &ImageModel::slicesChanged, this, &PictureModel::refresh);
    connect(&preview, &PreviewModel::slicesChanged, this, &PictureModel::refresh);
    connect(&preview, &PreviewModel::figuresChanged, this, &PictureModel::refresh);
    connect(&preview, &PreviewModel::activityChanged, this, &PictureModel::refresh);
}

void PictureModel::refresh() {
    for (int pane = 0; m_stack.isOpen() && pane < m_view.paneCount(); ++pane) {
        const std::optional<PaneScene> scene = sceneFor(pane);
        if (!scene || scene == m_scenes[pane]) {
            continue;
        }
        m_scenes[pane] = scene;
        m_worker.submit(pane, [this, pane, scene](const TaskContext& context) {
            context.deliver([this, pane, picture = std::make_shared<const Picture>(paintPane(*scene))] {
                m_pictures[pane] = picture;
                Q_EMIT pictureChanged(pane);
            });
        });
    }
}

std::optional<PaneScene> PictureModel::sceneFor(int pane) const {
    PaneScene scene;
    scene.content = m_view.shownContent(pane);
    scene.geometry = m_view.geometry(pane);
    if (!gatherSlices(scene, pane) || !gatherComposite(scene)) {
        return {};
    }
    if (scene.image) {
        const int channel = scene.image->frame.channel;
        scene.imageRamp = m_view.isComposite() ? m_display.compositeRamp(channel) : m_display.ramp(channel);
    }
    if (scene.layer) {
        scene.layerRamp = rampFor(*scene.layer);
    }
    if (scene.content == Content::Compare) {
        scene.divider = static_cast<int>(std::lround(m_view.divider() * scene.geometry.screen.width()));
    }
    return scene;
}

bool PictureModel::gatherSlices(PaneScene& scene, int pane) const {
    const ContentInfo& info = infoOf(scene.content);
    const Orientation orientation = scene.geometry.orientation;
    const bool isApr = m_stack.stack().apr != nullptr;
    // Tints would be mistaken for the colours of cells.
    const bool tinted = m_view.tints() != 0 && !isApr && info.layer != Layer::Levels;

    // All slices of a picture show one plane: that of the preview, which may lag behind the image.
    const auto leading = info.layer ? findSlice(layers(), *info.layer, orientation)
                         : tinted   ? findSlice(layers(), Layer::Suppressed, orientation)
                                    : findSlice(m_image.slices(), m_image.imageLayer(), orientation);
    const Frame wanted = Frame::of(m_view.visibleCut(pane), m_view.channel(), m_view.time());
    const bool stopWaiting = !m_scenes[pane] || m_preview.isSlow() || !m_preview.error().empty();
    const Frame frame = leading && !stopWaiting ? leading->frame : wanted;

    scene.image = info.showsImage ? findSlice(m_image.slices(), m_image.imageLayer(), frame) : nullptr;
    scene.layer = info.layer ? findSlice(layers(), *info.layer, frame) : nullptr;
    scene.suppressed = tinted ? findSlice(layers(), Layer::Suppressed, frame) : nullptr;
    scene.tints = scene.suppressed ? m_view.tints() : 0;
    if (info.showsImage && !scene.image) {
        return false;
    }
    return stopWaiting || ((scene.layer || !info.layer) && (scene.suppressed || !tinted));
}

bool PictureModel::gatherComposite(PaneScene& scene) const {
    const bool reconstructs = scene.layer && scene.layer->layer == Layer::Reconstruction;
    if (!m_view.isComposite() || (!scene.image && !reconstructs)) {
        return true;
    }
    Frame frame = scene.image ? scene.image->frame : scene.layer->frame;
    for (const int channel : m_view.shownChannels()) {
        frame.channel = channel;
        const CompositeChannel shown{
            scene.image ? findSlice(m_image.slices(), m_image.imageLayer(), frame) : nullptr,
            reconstructs ? findSlice(layers(), Layer::Reconstruction, frame) : nullptr,
            m_display.compositeRamp(channel)};
        if ((scene.image && !shown.image) || (reconstructs && !shown.reconstruction)) {
            return false;
        }
        if (m_view.isInComposite(channel)) {
            scene.composite.push_back(shown);
        }
    }
    return true;
}

const Slices& PictureModel::layers() const {
    return m_stack.stack().apr ? m_image.slices() : m_preview.slices();
}

ColourRamp PictureModel::rampFor(const Slice& layer) const {
    const ColourRamp image = m_display.ramp(layer.frame.channel);
    if (layer.layer == Layer::Error) {
        const std::shared_ptr<const AprImage>& file = m_stack.stack().apr;
        const double noise =
            file ? file->facts().channels[layer.frame.channel].noise : m_preview.noise(layer.frame.channel);
        // Projections of noise differ everywhere by several times the noise, and a lost object must stand
        // out.
        const double limit = layer.frame.depth > 1 ? std::max(8 * noise, 0.5 * (image.high - image.low))
                                                   : std::max(5 * noise, 0.05 * (image.high - image.low));
        return {ColourMap::Signed, -limit, limit};
    }
    if (layer.layer == Layer::Gradient || layer.layer == Layer::Scale) {
        // Until the histogram is in, the image's contrast gives a likely range.
        const double guess = (image.high - image.low) * (layer.layer == Layer::Gradient ? 0.2 : 2);
        const Histogram* histogram = m_preview.histogram(layer.layer);
        return {ColourMap::Field, 0, histogram != nullptr ? histogram->highPercentile : guess};
    }
    if (layer.layer == Layer::Reconstruction && m_view.isComposite()) {
        return m_display.compositeRamp(layer.frame.channel);
    }
    return layer.layer == Layer::Levels ? ColourRamp{} : image;
}

} // namespace apr::gui
