#pragma once

#include "engine/jobs/batch.h"
#include "gui/models/task_worker.h"

#include <QAbstractTableModel>

namespace apr::gui {

class QueueModel;

struct BatchChoices {
    Settings settings;
    /// The thresholds that are found for the first stack are used for every stack.
    bool holdThresholds = false;
    BatchNaming naming;
    bool overwrite = false;
    SourceOptions source;
    bool singleFile = false;
};

/// Stacks on their way into the queue, with the outputs they would get. Folders are searched and names
/// checked on another thread.
class BatchDraft final : public QAbstractTableModel {
    Q_OBJECT

public:
    enum Column { Stack, Output, Files, Remark, ColumnCount };

    /// Outputs are checked against the unfinished jobs of `queue` too.
    explicit BatchDraft(const QueueModel& queue, QObject* parent = nullptr);

    void addPaths(const QStringList& paths);
    void removeStacks(const std::vector<int>& rows);
    void setChoices(BatchChoices choices);

    /// There are stacks, all is checked, and nothing clashes.
    [[nodiscard]] bool isReady() const;
    [[nodiscard]] bool hasProblem() const { return !m_plan.problem.isEmpty(); }
    /// A sentence on what is going on, or what is wrong.
    [[nodiscard]] QString status() const;
    /// Only when ready.
    [[nodiscard]] const std::vector<Job>& jobs() const { return m_plan.jobs; }

    [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
    [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

Q_SIGNALS:
    void changed();

private:
    struct Row {
        std::filesystem::path firstOutput;
        std::size_t series = 0;
        std::size_t files = 0;
        QString remark;
    };

    struct Plan {
        std::vector<BatchInput> inputs;
        /// The options by which the series of all inputs were found.
        std::optional<SourceOptions> openedWith;
        /// One for each series, or none if the names are unusable.
        std::vector<Job> jobs;
        /// One for each input, if there are jobs.
        std::vector<Row> rows;
        QString problem;

        void make(const BatchChoices& choices, std::vector<Job> queued, const RunControl& control);
    };

    void show(Plan plan);
    void replan();

    const QueueModel& m_queue;
    BatchChoices m_choices;
    std::vector<std::filesystem::path> m_unsearched;
    Plan m_plan;
    TaskWorker m_worker;
};

} // namespace apr::gui
