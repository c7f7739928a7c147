#include "gui/models/preview/preview_model.h"

namespace apr::gui {
namespace {

using namespace std::chrono_literals;

/// How long a view that is already out of date may run on, so that pictures keep coming during a drag.
constexpr auto viewPatience = 200ms;
constexpr auto settleDelay = 120ms;
constexpr auto slowDelay = 500ms;

} // namespace

PreviewModel::PreviewModel(const StackModel& stack, const SettingsModel& settings, const ViewModel& view,
                           PreviewResources resources)
    : m_stack(stack), m_settings(settings), m_view(view), m_worker(std::move(resources)) {
    m_settleTimer.setSingleShot(true);
    m_settleTimer.setInterval(settleDelay);
    m_slowTimer.setSingleShot(true);
    m_slowTimer.setInterval(slowDelay);

    connect(&stack, &StackModel::stackChanged, this, [this] {
        const auto source = m_stack.isTunable() ? m_stack.stack().source : nullptr;
        m_worker.setInput({{source, {}, {}}, {}, 0});
        m_results = {};
        m_error = {};
        updateActivity();
    });
    connect(&settings, &SettingsModel::changed, this, &PreviewModel::refresh);
    connect(&view, &ViewModel::changed, this, &PreviewModel::refresh);
    connect(&m_worker, &PreviewWorker::cardStarted, this, [this] {
        m_results.cachedFields.reset();
        restart(false);
    });
    connect(&m_worker.tasks(), &TaskWorker::taskEnded, this, &PreviewModel::updateActivity);
    connect(&m_worker.tasks(), &TaskWorker::failed, this, [this](const Message& message) {
        m_worker.tasks().cancelAll();
        m_settleTimer.stop();
        m_results = {};
        m_error = message;
        Q_EMIT slicesChanged();
        Q_EMIT figuresChanged();
    });
    connect(&m_settleTimer, &QTimer::timeout, this, [this] {
        requestCost();
        Q_EMIT settled();
    });
    connect(&m_slowTimer, &QTimer::timeout, this, [this] {
        m_slow = true;
        Q_EMIT activityChanged();
    });
}

bool PreviewModel::slicesAreCurrent() const {
    return !m_worker.tasks().isPending(PreviewWorker::View) &&
           !m_worker.tasks().isPending(PreviewWorker::RestOfView);
}

std::optional<ChannelThresholds> PreviewModel::thresholds(int channel) const {
    const std::optional<int> index = input().subject.indexOf(channel);
    if (!index || m_results.thresholds.channels.empty()) {
        return {};
    }
    return m_results.thresholds.channels[*index];
}

double PreviewModel::noise(int channel) const {
    const std::optional<ChannelThresholds> found = thresholds(channel);
    return found && found->estimate.measured ? found->estimate.noise : 0;
}

CostEstimate PreviewModel::withMetadata(CostEstimate cost) const {
    cost.fileBytes += m_stack.stack().metadataBytes;
    return cost;
}

const Histogram* PreviewModel::histogram(Layer layer) const {
    return m_results.histograms.contains(layer) ? &m_results.histograms.at(layer) : nullptr;
}

PreviewInput PreviewModel::wantedInput() const {
    // Correcting the voxel size opens the source again; the preview keeps the one it has.
    const Settings settings = m_settings.settings();
    return {{input().subject.source, m_settings.channels(), m_settings.region()},
            settings,
            m_view.time(),
            settings.targetRatio ? m_settings.selection().times.value_or(Range{}) : Range{}};
}

std::vector<SliceRequest> PreviewModel::wantedSlices() const {
    std::vector<SliceRequest> requests;
    for (int pane = 0; pane < m_view.paneCount(); ++pane) {
        const Cut cut = m_view.visibleCut(pane);
        if (const std::optional<Layer> layer = infoOf(m_view.content(pane)).layer) {
            for (const int channel :
                 layer == Layer::Reconstruction ? m_view.shownChannels() : std::vector{m_view.channel()}) {
                addRequest(requests, {*layer, cut, channel, m_view.time()});
            }
        }
        if (m_view.tints() != 0) {
            addRequest(requests, {Layer::Suppressed, cut, m_view.channel(), m_view.time()});
        }
    }
    return requests;
}

PreviewModel::FieldsKey PreviewModel::fieldsKey() const {
    return {input().subject, input().settings.method.fields, input().time};
}

void PreviewModel::refresh() {
    if (!input().subject.source) {
        return;
    }
    const PreviewInput wanted = wantedInput();
    const std::vector<SliceRequest> requests = wantedSlices();
    const bool newRequests = std::exchange(m_requests, requests) != requests;
    const bool newChannel = std::exchange(m_channel, m_view.channel()) != m_view.channel();
    if (wanted != input() || newChannel) {
        const FieldsKey oldFields = fieldsKey();
        if (wanted.subject != input().subject) {
            m_results.thresholds = {};
            m_results.cachedFields.reset();
        }
        if (newChannel) {
            m_results.histograms.clear();
        }
        m_worker.setInput(wanted);
        restart(fieldsKey() != oldFields);
    } else if (newRequests && m_error.empty()) {
        requestView(false);
        updateActivity();
    }
}

void PreviewModel::restart(bool newHistograms) {
    if (!input().subject.source) {
        return;
    }
    ++m_revision;
    m_error = {};
    m_progress = 0;
    m_results.ratiosAlone.clear();
    for (const auto step : {PreviewWorker::Estimate, PreviewWorker::Cost, PreviewWorker::Losses,
                            PreviewWorker::Volume, PreviewWorker::TradeOffs}) {
        m_worker.tasks().cancel(step);
    }
    // A count from cached fields is quick, so the view's task makes it too, and it keeps up with a drag.
    requestView(m_results.cachedFields == fieldsKey());
    // A stack that is already in memory is counted again too soon for an estimate to be worth its time.
    const bool isHeld = m_results.cachedFields && m_results.counts && m_results.counts->exact;
    if (m_results.cachedFields != fieldsKey() && !isHeld) {
        requestEstimate();
    }
    m_worker.submit(PreviewWorker::Counts, countingWork());
    if (newHistograms || m_results.histograms.empty()) {
        requestHistograms();
    }
    m_settleTimer.start();
    updateActivity();
    Q_EMIT figuresChanged();
}

void PreviewModel::requestView(bool withCounts) {
    const auto sourceOf = [subject = input().subject](Preview& preview, const RunControl& control) {
        return [&preview, control, subject](const SliceRequest& request, int parts) {
            return fetchSlice(preview, request.layer, subject.indexOf(request.channel), subject.region,
                              request, control, parts);
        };
    };
    const auto show = [this](const TaskContext& context, const Slices& slices) {
        context.deliver([this, slices] {
            m_results.slices = slices;
            Q_EMIT slicesChanged();
        });
    };
    const auto first = std::make_shared<Slices>();
    const auto begin = [=, this, count = withCounts ? countingWork() : nullptr,
                        requests = m_requests](Preview& preview, const TaskContext& context) {
        const SeriesThresholds thresholds = preview.thresholds(context.control);
        // They come first, so that the sliders work while a large stack's slices are computed.
        context.deliver([this, thresholds, backend = QString::fromStdString(preview.backend().name())] {
            if (thresholds.channels != m_results.thresholds.channels || thresholds.notes != notes() ||
                backend != backendName()) {
                m_results.thresholds = thresholds;
                m_results.backendName = backend;
                Q_EMIT figuresChanged();
            }
        });
        if (count) {
            count(preview, context);
        }
        *first = fetchFirstParts(requests, sourceOf(preview, context.control));
        show(context, *first);
    };
    const auto finish = [=, this, requests = m_requests](Preview& preview, const TaskContext& context) {
        fetchOtherParts(requests, *first, sourceOf(preview, withProgress(context)),
                        [&](const Slices& slices) { show(context, slices); });
    };
    m_worker.submit(PreviewWorker::View, begin, viewPatience);
    m_worker.submit(PreviewWorker::RestOfView, finish);
}

RunControl PreviewModel::withProgress(const TaskContext& context) {
    return {context.control.stop, [this, &context](double share) {
                context.deliver([this, share] {
                    m_progress = share;
                    if (m_slow) {
                        Q_EMIT activityChanged();
                    }
                });
            }};
}

void PreviewModel::requestEstimate() {
    m_worker.submit(PreviewWorker::Estimate,
                    [this, channel = seriesChannel()](Preview& preview, const TaskContext& context) {
                        if (const auto first = preview.firstEstimate(channel.value_or(0), context.control)) {
                            context.deliver([this, first, channel] {
                                m_results.counts = first->counts;
                                m_results.cost = withMetadata(first->cost);
                                if (channel) {
                                    m_results.histograms.insert({{Layer::Gradient, first->gradient},
                                                                 {Layer::Intensity, first->intensity},
                                                                 {Layer::Scale, first->scale}});
                                }
                                Q_EMIT figuresChanged();
                            });
                        }
                    });
}

PreviewWorker::Work PreviewModel::countingWork() {
    return [this, revision = m_revision, fields = fieldsKey()](Preview& preview, const TaskContext& context) {
        context.deliver([this, revision, fields, counts = preview.counts(withProgress(context))] {
            if (m_results.countsRevision == revision) {
                return;
            }
            m_results.counts = counts;
            m_results.countsRevision = revision;
            m_results.cachedFields = fields;
            const auto isProvisional = [](const auto& slice) { return slice->image.provisional; };
            if (counts.exact && slicesAreCurrent() && std::ranges::any_of(slices(), isProvisional)) {
                requestView(false);
            }
            Q_EMIT figuresChanged();
        });
    };
}

void PreviewModel::requestHistograms() {
    const std::optional<int> channel = seriesChannel();
    if (!channel) {
        m_worker.tasks().cancel(PreviewWorker::Histograms);
        return;
    }
    m_worker.submit(PreviewWorker::Histograms, [this, channel](Preview& preview, const TaskContext& context) {
        std::map<Layer, Histogram> histograms;
        for (const Layer layer : {Layer::Gradient, Layer::Intensity, Layer::Scale}) {
            histograms[layer] = preview.histogram(layer, *channel, context.control);
        }
        context.deliver([this, histograms] {
            m_results.histograms = histograms;
            Q_EMIT figuresChanged();
        });
    });
}

void PreviewModel::requestCost() {
    const auto work = [this, revision = m_revision, channel = seriesChannel().value_or(0),
                       channels = input().subject.channels](Preview& preview, const TaskContext& context) {
        std::map<int, double> ratios;
        if (channels.size() > 1 && preview.counts(context.control).voxelsPerParticle < poorRatio) {
            const std::vector<double> alone = preview.voxelsPerParticleAlone(context.control);
            for (std::size_t index = 0; index < alone.size(); ++index) {
                if (alone[index] > 0) {
                    ratios[channels[index]] = alone[index];
                }
            }
        }
        context.deliver([this, revision, ratios, cost = preview.cost(channel, context.control)] {
            m_results.cost = withMetadata(cost);
            m_results.ratiosAlone = ratios;
            m_results.costRevision = revision;
            Q_EMIT figuresChanged();
        });
    };
    m_worker.submit(PreviewWorker::Cost, work);
}

void PreviewModel::updateActivity() {
    const bool waiting = !slicesAreCurrent() || m_worker.tasks().isPending(PreviewWorker::Counts);
    if (waiting && !m_slow && !m_slowTimer.isActive()) {
        m_slowTimer.start();
    } else if (!waiting) {
        m_slowTimer.stop();
        m_slow = false;
    }
    Q_EMIT activityChanged();
}

} // namespace apr::gui
