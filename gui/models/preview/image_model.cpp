#include "gui/models/preview/image_model.h"

#include "gui/models/preview/slice_reader.h"

namespace apr::gui {
namespace {

enum Rank : std::uint8_t { Release, Read, ReadAhead };

constexpr std::size_t keptSlices = 12;
constexpr std::chrono::milliseconds patience{500};

/// What would be asked for if the user stepped on as from `before` to `now`. A YZ plane touches every row of
/// the file, so it pays to have it ready.
std::vector<SliceRequest> nextSteps(const std::vector<SliceRequest>& before,
                                    const std::vector<SliceRequest>& now) {
    std::vector<SliceRequest> next;
    for (const SliceRequest& request : now) {
        for (const int step : {-1, 1}) {
            SliceRequest other = request;
            other.cut.position -= step;
            if (std::ranges::find(before, other) != before.end()) {
                other.cut.position += 2 * step;
                next.push_back(other);
            }
        }
    }
    return next;
}

} // namespace

ImageModel::ImageModel(const StackModel& stack, const ViewModel& view, DisplayModel& display)
    : m_stack(stack), m_view(view), m_display(display) {
    connect(&stack, &StackModel::stackChanged, this, &ImageModel::startNewStack);
    connect(&view, &ViewModel::changed, this, &ImageModel::refresh);
    connect(&m_worker, &TaskWorker::failed, this, &ImageModel::failed);
}

Layer ImageModel::imageLayer() const {
    return m_view.canShow(Content::Original) ? Layer::Original : Layer::Reconstruction;
}

void ImageModel::startNewStack() {
    m_worker.cancelAll();
    // Freeing the old stack's voxels takes time, so the worker does it.
    m_worker.submit(Release, [old = std::move(m_reader)](const TaskContext&) {});
    m_reader = m_stack.isOpen() ? std::make_shared<SliceReader>(m_stack.stack()) : nullptr;
    m_requests.clear();
    m_slices.clear();
    m_particlesPerLevel.clear();
}

std::vector<SliceRequest> ImageModel::wantedSlices() const {
    std::vector<SliceRequest> requests;
    // The 3D view has no panes, but needs the histogram of its channel.
    for (int pane = 0; m_reader && pane < std::max(1, m_view.paneCount()); ++pane) {
        const Cut cut = m_view.visibleCut(pane);
        addRequest(requests, {imageLayer(), cut, m_view.channel(), m_view.time()});
        if (m_stack.stack().apr) {
            // The cursor's readout has these two whatever the pane shows.
            for (const Layer layer : {Layer::Reconstruction, Layer::Levels,
                                      infoOf(m_view.content(pane)).layer.value_or(Layer::Levels)}) {
                addRequest(requests, {layer, cut, m_view.channel(), m_view.time()});
            }
        }
    }
    return requests;
}

void ImageModel::refresh() {
    const std::vector<SliceRequest> requests = wantedSlices();
    const std::vector<SliceRequest> before = std::exchange(m_requests, requests);
    if (before == requests || requests.empty()) {
        return;
    }
    const auto read = [this, reader = m_reader, requests](const TaskContext& context) {
        const int channel = requests.front().channel;
        reader->select(channel, requests.front().time);
        if (const auto histogram = reader->newHistogram(context.control)) {
            context.deliver([this, channel, histogram] { m_display.setHistogram(channel, *histogram); });
        }
        Slices slices;
        for (const SliceRequest& request : requests) {
            slices.push_back(reader->read(request, context.control));
        }
        context.deliver([this, slices, counts = reader->particlesPerLevel()] {
            m_particlesPerLevel = counts;
            receive(slices);
        });
    };
    m_worker.submit(Read, read, patience);
    m_worker.submit(ReadAhead,
                    [reader = m_reader, next = nextSteps(before, requests)](const TaskContext& context) {
                        if (!next.empty()) {
                            reader->select(next.front().channel, next.front().time);
                            reader->readAhead(next, context.control);
                        }
                    });
}

void ImageModel::receive(const Slices& slices) {
    m_slices.insert(m_slices.begin(), slices.begin(), slices.end());
    m_slices.resize(std::min(m_slices.size(), keptSlices));
    Q_EMIT slicesChanged();
}

} // namespace apr::gui
