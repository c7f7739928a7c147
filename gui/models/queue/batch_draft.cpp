#include "gui/models/queue/batch_draft.h"

#include "gui/models/qt_text.h"
#include "gui/models/queue/queue_model.h"

#include <set>

namespace apr::gui {
namespace {

void addFound(std::vector<BatchInput>& inputs, std::span<const std::filesystem::path> roots,
              const std::string& pattern, const RunControl& control) {
    std::set<std::filesystem::path> listed;
    for (const BatchInput& input : inputs) {
        listed.insert(input.path);
    }
    std::ranges::copy_if(findBatchInputs(roots, control, pattern), std::back_inserter(inputs),
                         [&](const BatchInput& found) { return !listed.contains(found.path); });
}

} // namespace

void BatchDraft::Plan::make(const BatchChoices& choices, std::vector<Job> queued, const RunControl& control) {
    Job model;
    model.settings = choices.settings;
    model.source = choices.source;
    model.overwrite = choices.overwrite;
    model.skipExisting = true;
    jobs = planBatch(model, inputs, choices.naming);

    const std::size_t queuedCount = queued.size();
    queued.insert(queued.end(), jobs.begin(), jobs.end());
    const auto clashes = findClashes(queued);
    for (std::size_t row = 0; row < jobs.size(); ++row) {
        control.throwIfCancelled();
        std::error_code ignored;
        if (const std::optional<std::size_t> other = clashes[queuedCount + row]) {
            remarks << (*other < queuedCount ? tr("Clashes with a job in the queue")
                                             : tr("Clashes with %1").arg(toText(queued[*other].input)));
            problem =
                tr("Some stacks would get the same output. Change the folder or the names, for example to "
                   "{folder}_{name}, or remove them from the list.");
        } else if (std::filesystem::exists(jobs[row].output, ignored)) {
            remarks << (choices.overwrite ? tr("Exists: replaced unless it is up to date")
                                          : tr("Exists: fails unless it is up to date"));
        } else {
            remarks << QString();
        }
    }
    if (choices.holdThresholds && problem.isEmpty() && !jobs.empty()) {
        const Settings held = withHeldThresholds(jobs.front(), control);
        for (Job& job : jobs) {
            job.settings = held;
        }
    }
}

BatchDraft::BatchDraft(const QueueModel& queue, QObject* parent)
    : QAbstractTableModel(parent), m_queue(queue) {
    connect(&m_worker, &TaskWorker::taskEnded, this, &BatchDraft::changed);
}

void BatchDraft::addPaths(const QStringList& paths) {
    std::ranges::transform(paths, std::back_inserter(m_unsearched), toPath);
    replan();
}

void BatchDraft::removeStacks(const std::vector<int>& rows) {
    const std::set<int> unwanted(rows.begin(), rows.end());
    Plan rest;
    for (int row = 0; row < rowCount(); ++row) {
        if (!unwanted.contains(row)) {
            rest.inputs.push_back(m_plan.inputs[row]);
        }
    }
    show(std::move(rest));
    replan();
}

void BatchDraft::setChoices(BatchChoices choices) {
    m_choices = std::move(choices);
    replan();
}

void BatchDraft::show(Plan plan) {
    beginResetModel();
    m_plan = std::move(plan);
    endResetModel();
}

void BatchDraft::replan() {
    std::vector<Job> queued;
    for (const JobStatus& status : m_queue.jobs()) {
        if (!isFinished(status.state)) {
            queued.push_back(*status.job);
        }
    }
    m_worker.cancelAll();
    m_worker.submit(0, [this, queued = std::move(queued), inputs = m_plan.inputs, roots = m_unsearched,
                        choices = m_choices](const TaskContext& context) {
        Plan plan{inputs, {}, {}, {}};
        try {
            addFound(plan.inputs, roots, choices.source.pattern, context.control);
            plan.make(choices, queued, context.control);
        } catch (const Error& error) {
            plan.problem = messageText(error.message());
        } catch (const std::runtime_error& error) {
            plan.problem = QString::fromUtf8(error.what());
        }
        context.deliver([this, plan = std::move(plan)] {
            m_unsearched.clear();
            show(plan);
        });
    });
    Q_EMIT changed();
}

bool BatchDraft::isReady() const {
    return m_worker.isIdle() && !hasProblem() && !m_plan.jobs.empty();
}

QString BatchDraft::status() const {
    if (!m_worker.isIdle()) {
        return m_unsearched.empty() ? tr("Checking…") : tr("Looking for stacks…");
    }
    if (hasProblem()) {
        return m_plan.problem;
    }
    return m_plan.jobs.empty() ? tr("No stacks yet. Drop files or folders here.")
           : rowCount() == 1   ? tr("1 stack")
                               : tr("%1 stacks").arg(countText(rowCount()));
}

int BatchDraft::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_plan.inputs.size());
}

int BatchDraft::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : ColumnCount;
}

QVariant BatchDraft::data(const QModelIndex& index, int role) const {
    if (!index.isValid() || (role != Qt::DisplayRole && role != Qt::ToolTipRole)) {
        return {};
    }
    const auto row = static_cast<std::size_t>(index.row());
    const QStringList cells{toText(m_plan.inputs[row].path),
                            row < m_plan.jobs.size() ? toText(m_plan.jobs[row].output) : QString(),
                            m_plan.remarks.value(index.row())};
    const QString& text = cells[index.column()];
    return role == Qt::DisplayRole || text.isEmpty() ? text : plainToolTip(text);
}

QVariant BatchDraft::headerData(int section, Qt::Orientation orientation, int role) const {
    const bool isTitle = orientation == Qt::Horizontal && role == Qt::DisplayRole;
    return isTitle ? QStringList{tr("Stack"), tr("Output"), tr("Remark")}.value(section) : QVariant();
}

} // namespace apr::gui
