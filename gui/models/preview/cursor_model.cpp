#include "gui/models/preview/cursor_model.h"

namespace apr::gui {

CursorModel::CursorModel(const ViewModel& view, const ImageModel& image, PreviewModel& preview)
    : m_view(view), m_image(image), m_preview(preview) {
    connect(&view, &ViewModel::cursorChanged, this, &CursorModel::refresh);
    connect(&image, &ImageModel::slicesChanged, this, &CursorModel::refresh);
    connect(&preview, &PreviewModel::slicesChanged, this, &CursorModel::refresh);
}

void CursorModel::refresh() {
    m_preview.worker().tasks().cancel(PreviewWorker::Probe);
    m_readout.reset();
    if (m_view.cursor()) {
        const Voxel& cursor = *m_view.cursor();
        const Frame frame =
            Frame::of(m_view.visibleCut(m_view.cursorPane()), m_view.channel(), m_view.time());
        const auto image = findSlice(m_image.slices(), m_image.imageLayer(), frame);
        m_readout.emplace().voxel = image ? image->shownVoxel(cursor).value_or(cursor) : cursor;
        for (const Slices* slices : {&m_image.slices(), &m_preview.slices()}) {
            for (const auto& slice : *slices) {
                if (const auto value =
                        slice->frame == frame ? slice->valueAt(m_readout->voxel) : std::nullopt) {
                    add(slice->layer, *value, slice->region);
                }
            }
        }
        m_readout->isProjected = frame.depth > 1;
        if (!m_readout->isProjected) {
            requestProbe();
        }
    }
    Q_EMIT changed();
}

void CursorModel::requestProbe() {
    const Box region = m_preview.input().subject.region;
    const std::optional<int> channel = m_preview.seriesChannel();
    const auto [z, y, x] = m_readout->voxel;
    if (!channel || !m_preview.error().empty() || !region.z.contains(z) || !region.y.contains(y) ||
        !region.x.contains(x)) {
        return;
    }
    m_preview.worker().submit(PreviewWorker::Probe, [=, this](Preview& preview, const TaskContext& context) {
        const Probe probe = preview.probe(*channel, z - region.z.begin, y - region.y.begin,
                                          x - region.x.begin, context.control);
        context.deliver([this, probe, region] {
            add(Layer::Reconstruction, probe.reconstructed, region);
            add(Layer::Levels, static_cast<float>(probe.level), region);
            add(Layer::Gradient, probe.gradient, region);
            add(Layer::Scale, probe.scale, region);
            Q_EMIT changed();
        });
    });
}

void CursorModel::add(Layer layer, float value, const Box& region) {
    m_readout->values[layer] = value;
    if (layer == Layer::Levels) {
        m_readout->cellSide = Levels(region.shape()).cellSide(static_cast<int>(value));
    }
}

} // namespace apr::gui
