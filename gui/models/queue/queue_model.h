#pragma once

#include "engine/jobs/job_queue.h"

#include <QAbstractTableModel>
#include <QTimer>

namespace apr::gui {

class QueueStore;

/// What the user chooses for all jobs. It is remembered between runs.
struct QueuePreferences {
    bool verify = true;
    BackendChoice backend = BackendChoice::Auto;
    std::optional<std::size_t> memoryBytes;
    std::optional<std::uint64_t> maxLost = {};
};

/// The engine's queue as a table, one row per job.
class QueueModel final : public QAbstractTableModel {
    Q_OBJECT

public:
    enum Column { Stack, Status, Progress, Speed, TimeLeft, Result, ColumnCount };
    /// The finished share of a running job, from 0 to 1; invalid for other jobs.
    static constexpr int shareRole = Qt::UserRole;
    /// Whether the job has an error or a note that the user should read.
    static constexpr int attentionRole = Qt::UserRole + 1;

    /// Restores the queue from `stateFile`, paused if jobs are unfinished, and keeps that file up to date.
    /// With no file, or one that another window is using, nothing is kept.
    explicit QueueModel(Gpus gpus, const std::filesystem::path& stateFile = {}, QObject* parent = nullptr);
    /// Stops running jobs. They wait again in the next run.
    ~QueueModel() override;

    /// The preferences decide Job::verify, Job::maxLost and Job::backend.
    JobId add(const Job& job);
    void add(const std::vector<Job>& jobs);
    void cancel(const std::vector<JobId>& ids);
    void retry(const std::vector<JobId>& ids);
    void remove(const std::vector<JobId>& ids);
    /// Failed jobs stay, so that none is overlooked.
    void clearFinished();
    /// Puts the jobs, in their order, before the one now in `row`.
    void moveBefore(const std::vector<JobId>& ids, int row);

    void setPaused(bool paused);
    [[nodiscard]] bool isPaused() const { return m_paused; }
    void setPreferences(const QueuePreferences& preferences);
    [[nodiscard]] const QueuePreferences& preferences() const { return m_preferences; }

    /// Running jobs stand still while the result lives, so that a preview has the machine to itself.
    /// Any thread may call it. The result must not outlive the model.
    [[nodiscard]] std::shared_ptr<void> giveWay() { return m_queue.giveWay(); }
    /// Likewise from any thread: the preview's part of the memory limit.
    [[nodiscard]] Reservation reserveForPreview(std::size_t bytes) {
        return m_queue.reserveForPreview(bytes);
    }

    /// One per row.
    [[nodiscard]] const std::vector<JobStatus>& jobs() const { return m_rows; }
    [[nodiscard]] bool hasUnfinishedJobs() const;
    /// Whether a waiting or running job has this output.
    [[nodiscard]] bool willWrite(const std::filesystem::path& output) const;
    /// Such as "1 running, 3 waiting".
    [[nodiscard]] QString summary() const;
    /// What the user should know about restoring or saving the queue; usually empty.
    [[nodiscard]] const QString& notice() const { return m_notice; }

    [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
    [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

    // Rows are reordered by dragging.
    [[nodiscard]] Qt::ItemFlags flags(const QModelIndex& index) const override;
    [[nodiscard]] Qt::DropActions supportedDropActions() const override { return Qt::MoveAction; }
    [[nodiscard]] QStringList mimeTypes() const override;
    [[nodiscard]] QMimeData* mimeData(const QModelIndexList& indexes) const override;
    bool dropMimeData(const QMimeData* data, Qt::DropAction action, int row, int column,
                      const QModelIndex& parent) override;

Q_SIGNALS:
    /// Done, skipped, failed or cancelled.
    void jobFinished(const apr::JobStatus& status);
    /// A job came, went or changed its state, or the pause or the notice changed.
    void changed();

private:
    void restore();
    void poll();
    void refreshAndSave();
    /// Returns whether a job changed its state.
    bool refresh();
    void setNotice(const QString& notice);
    void saveAndAnnounce();
    [[nodiscard]] int rowOf(JobId id) const;

    QueuePreferences m_preferences;
    JobQueue m_queue;
    std::vector<JobStatus> m_rows;
    std::unique_ptr<QueueStore> m_store;
    QTimer m_poll;
    QTimer m_saveSoon;
    bool m_paused = false;
    QString m_notice;
};

} // namespace apr::gui
