#include "gui/preview/image_model.h"

#include "engine/aprfile/apr_file.h"

namespace apr::gui {
namespace {

enum Rank : std::uint8_t { Release, Read, ReadAhead };

constexpr std::size_t readerMemoryBytes = std::size_t{256} << 20;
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

class ImageModel::Reader {
public:
    explicit Reader(Stack stack) : m_stack(std::move(stack)) {}

    void select(int channel, int time) {
        if (m_values && m_selected == std::pair(channel, time)) {
            return;
        }
        m_values.reset();
        if (m_stack.apr) {
            m_levels.emplace(seriesOf({m_stack.apr->volume(channel, time, ReconstructionMode::Levels)}),
                             readerMemoryBytes);
        }
        m_values.emplace(seriesOf({m_stack.source->volume(channel, time)}), readerMemoryBytes);
        m_selected = {channel, time};
        m_hasHistogram = false;
    }

    /// Once for each selection.
    std::optional<Histogram> newHistogram(const RunControl& control) {
        if (m_hasHistogram) {
            return {};
        }
        Histogram histogram = m_values->histogram(Layer::Original, 0, control);
        m_hasHistogram = true;
        return histogram;
    }

    std::shared_ptr<const Slice> read(const SliceRequest& request, const RunControl& control) {
        if (const auto ahead = std::ranges::find(m_ahead, request, &Ahead::first); ahead != m_ahead.end()) {
            return ahead->second;
        }
        return fetchSlice(request.layer == Layer::Levels ? *m_levels : *m_values, Layer::Original, 0,
                          Box::whole(m_stack.source->description().shape), request, control);
    }

    /// For the volume that is selected.
    void readAhead(const std::vector<SliceRequest>& requests, const RunControl& control) {
        m_ahead.clear();
        for (const SliceRequest& request : requests) {
            m_ahead.emplace_back(request, read(request, control));
        }
    }

private:
    using Ahead = std::pair<SliceRequest, std::shared_ptr<const Slice>>;

    Stack m_stack;
    std::vector<Ahead> m_ahead;
    std::pair<int, int> m_selected;
    bool m_hasHistogram = false;
    std::optional<Preview> m_values;
    std::optional<Preview> m_levels;
};

ImageModel::ImageModel(const StackModel& stack, const ViewModel& view, DisplayModel& display)
    : m_stack(stack), m_view(view), m_display(display) {
    connect(&stack, &StackModel::stackChanged, this, &ImageModel::startNewStack);
    connect(&view, &ViewModel::changed, this, &ImageModel::refresh);
    connect(&m_worker, &TaskWorker::failed, this, &ImageModel::failed);
}

ImageModel::~ImageModel() = default;

Layer ImageModel::imageLayer() const {
    return m_stack.stack().apr ? Layer::Reconstruction : Layer::Original;
}

void ImageModel::startNewStack() {
    m_worker.cancelAll();
    // Freeing the old stack's voxels takes time, so the worker does it.
    m_worker.submit(Release, [old = std::move(m_reader)](const TaskContext&) {});
    m_reader = m_stack.isOpen() ? std::make_shared<Reader>(m_stack.stack()) : nullptr;
    m_requests.clear();
    m_slices.clear();
}

void ImageModel::refresh() {
    std::vector<SliceRequest> requests;
    // The 3D view has no panes, but needs the histogram of its channel.
    for (int pane = 0; m_reader && pane < std::max(1, m_view.paneCount()); ++pane) {
        const Cut cut =
            m_view.geometry(pane).visibleCut(m_view.position()[axesOf(m_view.orientation(pane)).normal]);
        addRequest(requests, {imageLayer(), cut, m_view.channel(), m_view.time()});
        if (m_stack.stack().apr) {
            addRequest(requests, {Layer::Levels, cut, m_view.channel(), m_view.time()});
        }
    }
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
        context.deliver([this, slices] { receive(slices); });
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
