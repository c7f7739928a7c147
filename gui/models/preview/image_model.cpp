#include "gui/models/preview/image_model.h"

#include "engine/tuning/preview/histogram.h"
#include "gui/models/preview/slice_reader.h"

namespace apr::gui {
namespace {

enum Rank : std::uint8_t { Release, Read, ReadAhead };

/// Of each channel in view.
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
            if (request.cut.depth == 1 && std::ranges::find(before, other) != before.end()) {
                other.cut.position += 2 * step;
                next.push_back(other);
            }
        }
    }
    return next;
}

Histogram histogramOfPixels(const SliceImage& image) {
    return histogramOfVoxels(
        MemoryVolume({1, image.height, image.width}, VoxelType::Float32, image.pixels.data()), {});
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
        for (const int channel : m_view.shownChannels()) {
            addRequest(requests, {imageLayer(), cut, channel, m_view.time()});
            if (m_stack.stack().apr) {
                addRequest(requests, {Layer::Reconstruction, cut, channel, m_view.time()});
            }
        }
        if (m_stack.stack().apr) {
            // The cursor's readout has the levels whatever the pane shows.
            const Layer readOut = m_view.isProjecting() ? Layer::Reconstruction : Layer::Levels;
            for (const Layer layer : {readOut, infoOf(m_view.content(pane)).layer.value_or(readOut)}) {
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
        for (const SliceRequest& request : requests) {
            if (const auto histogram = reader->newHistogram(request.channel, request.time, context.control)) {
                context.deliver([this, channel = request.channel, histogram] {
                    m_display.setHistogram(channel, *histogram);
                });
            }
        }
        const auto show = [this, &context, image = requests.front(),
                           counts = reader->particlesPerLevel(requests.front().channel,
                                                              requests.front().time)](const Slices& slices) {
            for (const std::shared_ptr<const Slice>& slice : slices) {
                if (slice->frame.depth > 1 && slice->layer == image.layer &&
                    slice->frame.orientation == image.cut.orientation && !slice->image.pixels.empty()) {
                    context.deliver([this, slice, histogram = histogramOfPixels(slice->image)] {
                        m_display.setProjectionHistogram(slice->frame.channel, slice->frame.depth, histogram,
                                                         !slice->image.unfinished);
                    });
                }
            }
            context.deliver([this, slices, counts] {
                m_particlesPerLevel = counts;
                receive(slices);
            });
        };
        const SliceSource source = [&](const SliceRequest& request, int parts) {
            return reader->read(request, context.control, parts);
        };
        const Slices first = fetchFirstParts(requests, source);
        show(first);
        fetchOtherParts(requests, first, source, show);
    };
    m_worker.submit(Read, read, patience);
    m_worker.submit(ReadAhead,
                    [reader = m_reader, next = nextSteps(before, requests)](const TaskContext& context) {
                        if (!next.empty()) {
                            reader->readAhead(next, context.control);
                        }
                    });
}

void ImageModel::receive(const Slices& slices) {
    m_slices.insert(m_slices.begin(), slices.begin(), slices.end());
    m_slices.resize(
        std::min(m_slices.size(), std::max(slices.size(), keptSlices * m_view.shownChannels().size())));
    Q_EMIT slicesChanged();
}

} // namespace apr::gui
