#pragma once

#include "engine/jobs/job_status.h"

#include <QObject>

class QAction;
class QTreeView;

namespace apr::gui {

class QueueModel;
class QueuePanel;

/// What the user can do with the queue. Each action is enabled when it applies to the selected jobs.
class QueueActions final : public QObject {
    Q_OBJECT

public:
    QueueActions(QueueModel& model, QueuePanel& panel, QTreeView& table);

    /// In a menu's order, with separators.
    [[nodiscard]] const QList<QAction*>& all() const { return m_all; }
    /// The action with this object name.
    [[nodiscard]] QAction* named(const char* name) const;

private:
    using StateTest = bool (*)(JobState);

    QAction* add(const char* name, const QString& text, const std::function<void()>& run,
                 std::function<bool()> applies = {});
    void addSeparator();
    void addRunActions();
    void addOrderActions();
    void addResultActions();
    void update();

    /// The selected jobs that pass `test`; with no selection and `orAll`, all jobs that do.
    [[nodiscard]] std::vector<const JobStatus*> chosen(StateTest test, bool orAll = false) const;
    [[nodiscard]] std::vector<JobId> chosenIds(StateTest test, bool orAll = false) const;

    QueueModel& m_model;
    QueuePanel& m_panel;
    QTreeView& m_table;
    QList<QAction*> m_all;
    std::map<QAction*, std::function<bool()>> m_conditions;
};

} // namespace apr::gui
