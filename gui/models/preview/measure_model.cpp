#include "gui/models/preview/measure_model.h"

#include "gui/models/preview/slice_reader.h"

namespace apr::gui {
namespace {

/// So that figures keep coming during a drag.
constexpr std::chrono::milliseconds patience{200};

} // namespace

MeasureModel::MeasureModel(const StackModel& stack, const ViewModel& view, PreviewModel& preview)
    : m_stack(stack), m_view(view), m_preview(preview) {
    connect(&stack, &StackModel::stackChanged, this, [this] {
        m_reader = m_stack.stack().apr ? std::make_shared<SliceReader>(m_stack.stack()) : nullptr;
        setTool(Tool::None);
    });
    connect(&view, &ViewModel::changed, this, &MeasureModel::refresh);
    connect(&preview, &PreviewModel::figuresChanged, this, &MeasureModel::refresh);
    connect(&preview.worker().tasks(), &TaskWorker::taskEnded, this, [this] {
        if (m_shape) {
            Q_EMIT changed();
        }
    });
    connect(&m_worker, &TaskWorker::taskEnded, this, &MeasureModel::changed);
    connect(&m_worker, &TaskWorker::failed, this, &MeasureModel::failed);
}

void MeasureModel::setTool(Tool tool) {
    m_tool = tool;
    m_drawn.reset();
    refresh();
    Q_EMIT changed();
}

void MeasureModel::draw(Orientation orientation, QPoint from, QPoint to) {
    const auto inPlane = [&shape = m_stack.description().shape, axes = axesOf(orientation)](QPoint point) {
        return QPoint(std::clamp(point.x(), 0, along(shape, axes.column) - 1),
                      std::clamp(point.y(), 0, along(shape, axes.row) - 1));
    };
    m_drawn = {m_tool, inPlane(from), inPlane(to), {orientation}};
    refresh();
}

std::optional<MeasuredShape> MeasureModel::shape() const {
    for (int pane = 0; m_drawn && pane < m_view.paneCount(); ++pane) {
        if (m_view.orientation(pane) == m_drawn->frame.orientation) {
            MeasuredShape shape = *m_drawn;
            shape.frame = Frame::of(m_view.visibleCut(pane), m_view.channel(), m_view.time());
            return shape;
        }
    }
    return {};
}

bool MeasureModel::isIdle() const {
    return m_worker.isIdle() && !m_preview.worker().tasks().isPending(PreviewWorker::Measures);
}

void MeasureModel::refresh() {
    const std::optional<MeasuredShape> wanted = m_preview.error().empty() ? shape() : std::nullopt;
    const bool newInput = std::exchange(m_input, m_preview.input()) != m_preview.input();
    const bool isExact = m_preview.countsAreCurrent() && m_preview.counts()->exact;
    // What was measured in tiles is measured again once the whole stack has been computed.
    const bool newlyExact =
        !std::exchange(m_isExact, isExact) && isExact && m_result && m_result->reconstruction.provisional;
    if (std::exchange(m_shape, wanted) == wanted && (!wanted || (!newInput && !newlyExact))) {
        return;
    }
    if (wanted) {
        request(*wanted);
    } else {
        m_worker.cancelAll();
        m_preview.worker().tasks().cancel(PreviewWorker::Measures);
        m_result.reset();
    }
    Q_EMIT changed();
}

void MeasureModel::request(const MeasuredShape& shape) {
    const auto measureBoth = [this, shape, hasOriginal = m_view.canShow(Content::Original)](
                                 const SliceSource& source, const TaskContext& context) {
        const SliceSource stoppable = [&](const SliceRequest& request, int parts) {
            context.control.throwIfCancelled();
            return source(request, parts);
        };
        const Result result{
            shape, hasOriginal ? std::optional(measure(shape, Layer::Original, stoppable)) : std::nullopt,
            measure(shape, Layer::Reconstruction, stoppable)};
        context.deliver([this, result] {
            m_result = result;
            Q_EMIT changed();
        });
    };
    const auto inFile = [measureBoth, reader = m_reader](const TaskContext& context) {
        measureBoth([&](const SliceRequest& request, int) { return reader->read(request, context.control); },
                    context);
    };
    // The original too comes from the preview, so that both end at the crop box.
    const auto inPreview = [measureBoth, subject = m_input.subject](Preview& preview,
                                                                    const TaskContext& context) {
        measureBoth(
            [&](const SliceRequest& request, int) {
                return fetchSlice(preview, request.layer, subject.indexOf(request.channel), subject.region,
                                  request, context.control);
            },
            context);
    };
    if (m_reader) {
        m_worker.submit(0, inFile, patience);
    } else {
        m_preview.worker().submit(PreviewWorker::Measures, inPreview, patience);
    }
}

} // namespace apr::gui
