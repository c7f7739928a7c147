#pragma once

#include "engine/compute/pipeline/backend.h"
#include "engine/jobs/memory_ledger.h"
#include "engine/tuning/preview/preview.h"
#include "gui/models/settings_model.h"

namespace apr::gui {

/// What previews may use of the machine.
struct PreviewResources {
    /// Empty for the CPU alone.
    Gpus gpus;
    /// As JobQueue::reserveForPreview(), and asked on the worker's thread as each stack is opened. If it is
    /// empty, there is no queue to share the memory with.
    std::function<Reservation(std::size_t wantedBytes)> reserveMemory;
    /// Conversions stand still while its result lives. Called on the worker's thread.
    std::function<std::shared_ptr<void>()> giveWay;
};

/// The voxels that are previewed.
struct PreviewSubject {
    std::shared_ptr<const ImageSource> source;
    std::vector<int> channels;
    Box region;

    /// The Preview's index for a channel of the source; empty if that is not converted.
    [[nodiscard]] std::optional<int> indexOf(int channel) const;
    bool operator==(const PreviewSubject&) const = default;
};

struct PreviewInput {
    PreviewSubject subject;
    Settings settings;
    int time = 0;
    /// As for Preview::setConvertedTimes().
    Range convertedTimes = {};

    bool operator==(const PreviewInput&) const = default;
};

/// Owns the engine's Preview and the thread that it lives on. It starts on the CPU, moves to a card once
/// that has started, and moves back if the card fails.
class PreviewWorker final : public QObject {
    Q_OBJECT

public:
    /// The most urgent first.
    enum Step : std::uint8_t {
        Release,
        /// The first part of the view, which is all of it unless the stack is large.
        View,
        Estimate,
        Measures,
        RestOfView,
        Counts,
        Histograms,
        Cost,
        Probe,
        Losses,
        Volume,
        Profile,
        TradeOffs
    };
    using Work = std::function<void(Preview&, const TaskContext&)>;

    explicit PreviewWorker(PreviewResources resources);

    /// For work submitted from now on. Another subject cancels all work.
    void setInput(const PreviewInput& input);
    [[nodiscard]] const PreviewInput& input() const { return m_input; }

    /// As TaskWorker::submit().
    void submit(Step step, Work work, std::chrono::milliseconds patience = {});
    [[nodiscard]] TaskWorker& tasks() { return m_worker; }
    [[nodiscard]] const TaskWorker& tasks() const { return m_worker; }

Q_SIGNALS:
    /// Work that is submitted now runs on the card.
    void cardStarted();
    void cardFailed(const apr::Message& message);

private:
    void startCard();
    Preview& previewFor(const PreviewInput& input);
    void run(Preview& preview, const Work& work, const TaskContext& context);

    PreviewResources m_resources;
    PreviewInput m_input;

    // The worker's thread alone uses these four.
    MemoryLedger m_ownLedger;
    Reservation m_memory;
    std::optional<Preview> m_preview;
    PreviewSubject m_previewSubject;

    std::mutex m_cardMutex;
    std::unique_ptr<Backend> m_startedCard;
    TaskWorker m_cardStarter;
    TaskWorker m_worker;
};

} // namespace apr::gui
