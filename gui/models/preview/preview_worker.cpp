#include "gui/models/preview/preview_worker.h"

#include "engine/compute/cpu/cpu_backend.h"

namespace apr::gui {
namespace {

/// Enough to keep every stage of every voxel, so that a small stack leaves the rest to the queue.
std::size_t usefulBytes(const ImageSeries& series, int timePoints) {
    constexpr double bytesPerVoxel = 64;
    constexpr double viewBytes = 512e6;
    const auto voxels = static_cast<double>(series.shape().count() * series.channels.size()) * timePoints;
    return static_cast<std::size_t>(std::min(viewBytes + bytesPerVoxel * voxels, 1e18));
}

} // namespace

std::optional<int> PreviewSubject::indexOf(int channel) const {
    const auto found = std::ranges::find(channels, channel);
    return found == channels.end() ? std::nullopt : std::optional(static_cast<int>(found - channels.begin()));
}

PreviewWorker::PreviewWorker(PreviewResources resources) : m_resources(std::move(resources)) {
    connect(&m_cardStarter, &TaskWorker::failed, this, &PreviewWorker::cardFailed);
    startCard();
}

void PreviewWorker::setInput(const PreviewInput& input) {
    if (input.subject != m_input.subject) {
        m_worker.cancelAll();
        m_worker.submit(Release, [this](const TaskContext&) {
            m_preview.reset();
            m_memory.reset();
            m_previewSubject = {};
        });
        startCard();
    }
    m_input = input;
}

void PreviewWorker::submit(Step step, Work work, std::chrono::milliseconds patience) {
    if (!m_input.subject.source) {
        return;
    }
    auto task = [this, step, input = m_input, work = std::move(work)](const TaskContext& context) {
        const auto turn = m_resources.giveWay && step <= Probe ? m_resources.giveWay() : nullptr;
        run(previewFor(input), work, context);
    };
    m_worker.submit(step, std::move(task), patience);
}

void PreviewWorker::startCard() {
    if (!m_resources.gpus.count || !m_cardStarter.isIdle()) {
        return;
    }
    m_cardStarter.submit(0, [this](const TaskContext& context) {
        std::unique_lock lock(m_cardMutex);
        if (m_startedCard) {
            return;
        }
        lock.unlock();
        if (m_resources.gpus.count() > 0) {
            std::unique_ptr<Backend> card = m_resources.gpus.open(0);
            lock.lock();
            m_startedCard = std::move(card);
            context.deliver([this] { Q_EMIT cardStarted(); });
        }
    });
}

Preview& PreviewWorker::previewFor(const PreviewInput& input) {
    const PreviewSubject& subject = input.subject;
    if (!m_preview || subject != m_previewSubject) {
        m_preview.reset();
        m_memory.reset();
        ImageSeries series = selectSeries(*subject.source, subject.channels, {}, subject.region);
        const std::size_t wanted = usefulBytes(series, subject.source->description().timePoints);
        m_memory = m_resources.reserveMemory ? m_resources.reserveMemory(wanted)
                                             : m_ownLedger.reserveForPreview(wanted);
        m_preview.emplace(std::move(series), *m_memory);
        m_previewSubject = subject;
    }
    if (const std::scoped_lock lock(m_cardMutex); m_startedCard && !m_preview->backend().isGpu()) {
        m_preview->setBackend(std::move(m_startedCard));
    }
    m_preview->setSettings(input.settings);
    m_preview->setTime(input.time);
    m_preview->setConvertedTimes(input.convertedTimes);
    return *m_preview;
}

void PreviewWorker::run(Preview& preview, const Work& work, const TaskContext& context) {
    try {
        work(preview, context);
    } catch (const DeviceError& error) {
        preview.setBackend(makeCpuBackend());
        context.deliver([this, message = error.message()] { Q_EMIT cardFailed(message); });
        work(preview, context);
    }
}

} // namespace apr::gui
