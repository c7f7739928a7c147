#include "gui/widgets/queue/queue_actions.h"

#include "gui/models/qt_text.h"
#include "gui/models/queue/queue_model.h"
#include "gui/widgets/controls/parts.h"
#include "gui/widgets/queue/queue_dialogs.h"
#include "gui/widgets/queue/queue_panel.h"

#include <QAction>
#include <QTreeView>

#include <numeric>
#include <ranges>

namespace apr::gui {
namespace {

bool isAny(JobState /*state*/) {
    return true;
}
bool isRunning(JobState state) {
    return state == JobState::Running;
}
bool isNotRunning(JobState state) {
    return state != JobState::Running;
}
bool isUnfinished(JobState state) {
    return !isFinished(state);
}
bool hasResult(JobState state) {
    return state == JobState::Done || state == JobState::Skipped;
}
bool canRetry(JobState state) {
    return state == JobState::Failed || state == JobState::Cancelled;
}

template <class Statuses>
std::vector<Job> jobsOf(const Statuses& statuses) {
    std::vector<Job> jobs;
    for (const JobStatus* status : statuses) {
        jobs.push_back(*status->job);
    }
    return jobs;
}

} // namespace

QueueActions::QueueActions(QueueModel& model, QueuePanel& panel, QTreeView& table)
    : QObject(&panel), m_model(model), m_panel(panel), m_table(table) {
    add("addStacks", tr("&Add stacks…"), [this] { m_panel.addPaths({}); });
    addSeparator();
    addRunActions();
    addSeparator();
    addOrderActions();
    addSeparator();
    addResultActions();
    addSeparator();
    add("queueSettings", tr("Queue s&ettings…"), [this] { showQueuePreferences(m_panel, m_model); });

    connect(&model, &QueueModel::changed, this, &QueueActions::update);
    connect(table.selectionModel(), &QItemSelectionModel::selectionChanged, this, &QueueActions::update);
    update();
}

void QueueActions::addRunActions() {
    add(
        "pause", {}, [this] { m_model.setPaused(!m_model.isPaused()); },
        [this] { return m_model.isPaused() || m_model.hasUnfinishedJobs(); });
    const auto toCancel = [this] {
        const std::vector<JobId> selected = chosenIds(isUnfinished);
        return selected.empty() ? chosenIds(isRunning, true) : selected;
    };
    add(
        "cancel", tr("&Cancel"), [this, toCancel] { m_model.cancel(toCancel()); },
        [toCancel] { return !toCancel().empty(); })
        ->setToolTip(tr("Cancel the selected jobs, or with none selected the running ones"));
    add(
        "retry", tr("&Retry"), [this] { m_model.retry(chosenIds(canRetry, true)); },
        [this] { return !chosen(canRetry, true).empty(); })
        ->setToolTip(
            tr("Run the selected jobs again, or with none selected all that failed or were cancelled"));
    add(
        "remove", tr("Remove from l&ist"), [this] { m_model.remove(chosenIds(isNotRunning)); },
        [this] { return !chosen(isNotRunning).empty(); })
        ->setShortcut(QKeySequence::Delete);
    add(
        "clearFinished", tr("Clear &finished"), [this] { m_model.clearFinished(); },
        [this] {
            return std::ranges::any_of(m_model.jobs(), [](const JobStatus& status) {
                return hasResult(status.state) || status.state == JobState::Cancelled;
            });
        })
        ->setToolTip(tr("Take finished jobs off the list. Their files stay, and so do failed jobs."));
}

void QueueActions::addOrderActions() {
    const auto canRise = [this] {
        const std::vector<int> rows = selectedRows(m_table);
        return !rows.empty() && rows.back() >= std::ssize(rows);
    };
    const auto canSink = [this] {
        const std::vector<int> rows = selectedRows(m_table);
        return !rows.empty() && rows.front() + std::ssize(rows) < m_model.rowCount();
    };
    const auto moveBefore = [this](int row) { m_model.moveBefore(chosenIds(isAny), row); };
    add("moveToTop", tr("Move to &top"), [moveBefore] { moveBefore(0); }, canRise);
    QAction* up = add(
        "moveUp", tr("Move &up"), [this, moveBefore] { moveBefore(selectedRows(m_table).front() - 1); },
        canRise);
    up->setShortcut(Qt::ALT | Qt::Key_Up);
    up->setIconText(tr("Up"));
    QAction* down = add(
        "moveDown", tr("Move &down"), [this, moveBefore] { moveBefore(selectedRows(m_table).back() + 2); },
        canSink);
    down->setShortcut(Qt::ALT | Qt::Key_Down);
    down->setIconText(tr("Down"));
}

void QueueActions::addResultActions() {
    const auto hasJobs = [this] { return m_model.rowCount() > 0; };
    add(
        "openResult", tr("&Open result"),
        [this] { Q_EMIT m_panel.openRequested(toText(chosen(hasResult).front()->outcome.outputs.at(0))); },
        [this] {
            return chosen(hasResult).size() == 1 && !chosen(hasResult).front()->outcome.outputs.empty();
        });
    add(
        "copyCommand", tr("Copy as command &line"),
        [this] {
            copyCommandLines(jobsOf(chosen(isAny, true)), {{}, {}, m_model.preferences().memoryBytes});
        },
        hasJobs);
    add(
        "saveSummary", tr("Save summary as CS&V…"), [this] { saveSummary(m_panel, m_model.jobs()); },
        hasJobs);
    add(
        "saveScript", tr("Save as &Slurm script…"),
        [this] {
            saveSlurmScript(m_panel,
                            jobsOf(m_model.jobs() |
                                   std::views::transform([](const JobStatus& status) { return &status; })));
        },
        hasJobs);
}

QAction* QueueActions::add(const char* name, const QString& text, const std::function<void()>& run,
                           std::function<bool()> applies) {
    auto* action = new QAction(text, this);
    action->setObjectName(name);
    action->setShortcutContext(Qt::WidgetShortcut);
    connect(action, &QAction::triggered, this, run);
    if (applies) {
        m_conditions[action] = std::move(applies);
    }
    m_all << action;
    return action;
}

void QueueActions::addSeparator() {
    m_all << new QAction(this);
    m_all.back()->setSeparator(true);
}

QAction* QueueActions::named(const char* name) const {
    return findChild<QAction*>(name);
}

void QueueActions::update() {
    named("pause")->setText(m_model.isPaused() ? tr("Resu&me") : tr("&Pause"));
    for (const auto& [action, applies] : m_conditions) {
        action->setEnabled(applies());
    }
}

std::vector<const JobStatus*> QueueActions::chosen(StateTest test, bool orAll) const {
    std::vector<int> rows = selectedRows(m_table);
    if (rows.empty() && orAll) {
        rows.resize(m_model.jobs().size());
        std::iota(rows.begin(), rows.end(), 0);
    }
    std::vector<const JobStatus*> jobs;
    for (const int row : rows) {
        if (const JobStatus& status = m_model.jobs().at(row); test(status.state)) {
            jobs.push_back(&status);
        }
    }
    return jobs;
}

std::vector<JobId> QueueActions::chosenIds(StateTest test, bool orAll) const {
    std::vector<JobId> ids;
    std::ranges::transform(chosen(test, orAll), std::back_inserter(ids), &JobStatus::id);
    return ids;
}

} // namespace apr::gui
