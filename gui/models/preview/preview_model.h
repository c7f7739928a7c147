#pragma once

#include "gui/models/preview/preview_worker.h"
#include "gui/models/preview/slices.h"
#include "gui/models/view_model.h"

#include <QTimer>

namespace apr::gui {

/// What the current settings would give: the layers in view, the count, the size and the error.
/// An old result stays until the new one is in.
class PreviewModel final : public QObject {
    Q_OBJECT

public:
    PreviewModel(const StackModel& stack, const SettingsModel& settings, const ViewModel& view,
                 PreviewResources resources);

    [[nodiscard]] const Slices& slices() const { return m_results.slices; }
    /// `channel` is counted in the source. Empty until they are known, or if it is not converted.
    [[nodiscard]] std::optional<ChannelThresholds> thresholds(int channel) const;
    /// The standard deviation of that channel's noise; 0 if none was measured.
    [[nodiscard]] double noise(int channel) const;
    [[nodiscard]] const std::vector<std::string>& notes() const { return m_results.thresholds.notes; }
    [[nodiscard]] const std::optional<ParticleCounts>& counts() const { return m_results.counts; }
    [[nodiscard]] const std::optional<CostEstimate>& cost() const { return m_results.cost; }
    /// By channel of the source, the voxels per particle if no other channel placed particles. It is empty
    /// unless little is saved and several channels may be the cause.
    [[nodiscard]] const std::map<int, double>& ratiosAlone() const { return m_results.ratiosAlone; }
    /// Adds the acquisition's metadata, which every file stores and the engine's preview never sees.
    [[nodiscard]] CostEstimate withMetadata(CostEstimate cost) const;
    /// Of Gradient, Intensity or Scale for the channel in view; null until it is known.
    [[nodiscard]] const Histogram* histogram(Layer layer) const;
    /// "CPU" or the name of the card.
    [[nodiscard]] const QString& backendName() const { return m_results.backendName; }
    /// Why there is no preview; usually empty.
    [[nodiscard]] const Message& error() const { return m_error; }

    [[nodiscard]] bool slicesAreCurrent() const;
    [[nodiscard]] bool countsAreCurrent() const { return m_results.countsRevision == m_revision; }
    [[nodiscard]] bool costIsCurrent() const { return m_results.costRevision == m_revision; }
    /// The user has been waiting for half a second.
    [[nodiscard]] bool isSlow() const { return m_slow; }
    /// How much of the stack has been counted, from 0 to 1.
    [[nodiscard]] double progress() const { return m_progress; }
    [[nodiscard]] bool isIdle() const { return m_worker.tasks().isIdle() && !m_settleTimer.isActive(); }

    /// For models that ask the engine for more.
    [[nodiscard]] PreviewWorker& worker() { return m_worker; }
    [[nodiscard]] const PreviewInput& input() const { return m_worker.input(); }
    /// The Preview's index for the channel in view; empty if that channel is not converted.
    [[nodiscard]] std::optional<int> seriesChannel() const {
        return input().subject.indexOf(m_view.channel());
    }

Q_SIGNALS:
    void slicesChanged();
    /// The thresholds, histograms, counts, cost or error changed, or went out of date.
    void figuresChanged();
    void activityChanged();
    /// The settings, channel and time have stopped changing.
    void settled();

private:
    /// What the expensive fields depend on.
    using FieldsKey = std::tuple<PreviewSubject, FieldParameters, int>;
    struct Results {
        Slices slices;
        SeriesThresholds thresholds;
        std::optional<ParticleCounts> counts;
        std::optional<CostEstimate> cost;
        std::map<Layer, Histogram> histograms;
        std::map<int, double> ratiosAlone;
        std::optional<FieldsKey> cachedFields;
        std::optional<std::uint64_t> countsRevision;
        std::optional<std::uint64_t> costRevision;
        QString backendName;
    };

    [[nodiscard]] PreviewInput wantedInput() const;
    [[nodiscard]] std::vector<SliceRequest> wantedSlices() const;
    [[nodiscard]] FieldsKey fieldsKey() const;
    void refresh();
    void restart(bool newHistograms);
    void requestView(bool withCounts);
    [[nodiscard]] RunControl withProgress(const TaskContext& context);
    [[nodiscard]] PreviewWorker::Work countingWork();
    void requestEstimate();
    void requestHistograms();
    void requestCost();
    void updateActivity();

    const StackModel& m_stack;
    const SettingsModel& m_settings;
    const ViewModel& m_view;
    /// Goes up with each change of the input or channel.
    std::uint64_t m_revision = 0;
    int m_channel = 0;
    std::vector<SliceRequest> m_requests;
    Results m_results;
    Message m_error;
    bool m_slow = false;
    double m_progress = 0;
    QTimer m_settleTimer;
    QTimer m_slowTimer;
    PreviewWorker m_worker;
};

} // namespace apr::gui
