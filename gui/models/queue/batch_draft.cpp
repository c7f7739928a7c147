#include "gui/models/queue/batch_draft.h"

#include "engine/jobs/opened_job.h"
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
    model.singleFile = choices.singleFile;
    model.skipExisting = true;
    if (openedWith != choices.source) {
        findSeries(inputs, choices.source, {}, {}, control);
        openedWith = choices.source;
    }
    jobs = planBatch(model, inputs, choices.naming);
    const std::size_t queuedCount = queued.size();
    queued.insert(queued.end(), jobs.begin(), jobs.end());
    const auto clashes = findClashes(queued);
    std::size_t next = 0;
    for (const BatchInput& input : inputs) {
        control.throwIfCancelled();
        Row& row = rows.emplace_back();
        for (const FoundSeries& series : input.series.empty() ? std::vector<FoundSeries>(1) : input.series) {
            const auto outputs = outputFilesOf(jobs[next], series.timePoints, series.timeNumbering);
            row.firstOutput = row.series++ == 0 ? outputs.front().path : row.firstOutput;
            row.files += outputs.size();
            std::error_code ignored;
            if (const std::optional<std::size_t> other = clashes[queuedCount + next++]) {
                row.remark = *other < queuedCount ? tr("Clashes with a job in the queue")
                                                  : tr("Clashes with %1").arg(toText(queued[*other].input));
                problem = tr("Some stacks would get the same output. Change the folder or the names, for "
                             "example to {folder}_{name}, or remove them from the list.");
            } else if (row.remark.isEmpty() && std::filesystem::exists(outputs.front().path, ignored)) {
                row.remark = choices.overwrite ? tr("Exists: replaced if it is of the same data")
                                               : tr("Exists: fails unless it is up to date");
            }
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
                        openedWith = m_plan.openedWith, choices = m_choices](const TaskContext& context) {
        Plan plan{inputs, roots.empty() ? openedWith : std::nullopt, {}, {}, {}};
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
    if (m_plan.jobs.empty()) {
        return tr("No stacks yet. Drop files or folders here.");
    }
    std::int64_t files = 0;
    for (const Row& row : m_plan.rows) {
        files += static_cast<std::int64_t>(row.files);
    }
    const QString stacks = rowCount() == 1 ? tr("1 stack") : tr("%1 stacks").arg(countText(rowCount()));
    return files == rowCount() ? stacks : tr("%1, to be written as %2 files").arg(stacks, countText(files));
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
    const Row planned = row < m_plan.rows.size() ? m_plan.rows[row] : Row();
    QString files = planned.files > 0 ? countText(static_cast<std::int64_t>(planned.files)) : QString();
    files += planned.series > 1 ? tr(", of %1 series").arg(planned.series) : QString();
    const QStringList cells{toText(m_plan.inputs[row].path), toText(planned.firstOutput), files,
                            planned.remark};
    const QString& text = cells[index.column()];
    return role == Qt::DisplayRole || text.isEmpty() ? text : plainToolTip(text);
}

QVariant BatchDraft::headerData(int section, Qt::Orientation orientation, int role) const {
    const bool isTitle = orientation == Qt::Horizontal && role == Qt::DisplayRole;
    return isTitle ? QStringList{tr("Stack"), tr("First output"), tr("Files"), tr("Remark")}.value(section)
                   : QVariant();
}

} // namespace apr::gui
