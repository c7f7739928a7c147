#include "gui/models/queue/queue_model.h"

#include "gui/models/qt_text.h"
#include "gui/models/queue/job_text.h"
#include "gui/models/queue/queue_store.h"

#include <QMimeData>

#include <set>

namespace apr::gui {
namespace {

constexpr const char* jobsMimeType = "application/x-apr-studio-jobs";

} // namespace

QueueModel::QueueModel(Gpus gpus, const std::filesystem::path& stateFile, QObject* parent)
    : QAbstractTableModel(parent), m_queue(std::move(gpus)) {
    m_poll.setInterval(50);
    connect(&m_poll, &QTimer::timeout, this, &QueueModel::poll);
    m_saveSoon.setInterval(1000);
    m_saveSoon.setSingleShot(true);
    connect(&m_saveSoon, &QTimer::timeout, this, &QueueModel::refreshAndSave);
    if (!stateFile.empty()) {
        m_store = std::make_unique<QueueStore>(stateFile, [this](const Message& cause) {
            QMetaObject::invokeMethod(
                this, [=, this] { setNotice(tr("The queue is not saved: %1").arg(messageText(cause))); });
        });
        restore();
    }
}

QueueModel::~QueueModel() {
    if (m_store) {
        m_store->save(m_queue.jobs());
    }
}

void QueueModel::restore() {
    m_preferences = QueueStore::loadPreferences();
    m_queue.setMemoryLimit(m_preferences.memoryBytes);
    if (m_store->isTaken()) {
        m_notice = tr("Another window keeps the saved queue, so this one's jobs will not be restored.");
    }
    m_queue.setPaused(true);
    try {
        for (const JobStatus& saved : m_store->load()) {
            m_queue.add(*saved.job, saved.state, saved.outcome);
        }
    } catch (const InputError& error) {
        m_notice = tr("%1\nIt is kept as %2.")
                       .arg(messageText(error.message()), toText(m_store->unreadFile().filename()));
    }
    m_rows = m_queue.jobs();
    if (hasUnfinishedJobs()) {
        m_paused = true;
        m_notice = tr("Unfinished jobs were restored. Resume goes on with them.");
    }
    m_queue.setPaused(m_paused);
}

void QueueModel::setNotice(const QString& notice) {
    m_notice = notice;
    Q_EMIT changed();
}

JobId QueueModel::add(const Job& job) {
    const std::size_t row = m_rows.size();
    add(std::vector{job});
    return m_rows.at(row).id;
}

void QueueModel::add(const std::vector<Job>& jobs) {
    if (jobs.empty()) {
        return;
    }
    beginInsertRows({}, rowCount(), rowCount() + static_cast<int>(jobs.size()) - 1);
    // No job starts until all are in, since their number decides how they share the machine.
    m_queue.setPaused(true);
    for (const Job& given : jobs) {
        Job job = withAbsolutePaths(given);
        job.verify = m_preferences.verify;
        job.maxLost = m_preferences.maxLost;
        job.backend = m_preferences.backend;
        m_rows.push_back({m_queue.add(job), std::make_shared<const Job>(job), JobState::Waiting, {}, {}});
    }
    m_queue.setPaused(m_paused);
    endInsertRows();
    saveAndAnnounce();
}

void QueueModel::cancel(const std::vector<JobId>& ids) {
    // From the back, or cancelling one job would start the next.
    std::for_each(ids.rbegin(), ids.rend(), [this](JobId id) { m_queue.cancel(id); });
    refreshAndSave();
}

void QueueModel::retry(const std::vector<JobId>& ids) {
    for (const JobId id : ids) {
        m_queue.retry(id, m_preferences.backend);
    }
    refreshAndSave();
}

void QueueModel::remove(const std::vector<JobId>& ids) {
    std::set<JobId> removed;
    std::ranges::copy_if(ids, std::inserter(removed, removed.end()),
                         [this](JobId id) { return m_queue.remove(id); });
    beginResetModel();
    std::erase_if(m_rows, [&](const JobStatus& row) { return removed.contains(row.id); });
    endResetModel();
    refreshAndSave();
}

void QueueModel::clearFinished() {
    std::vector<JobId> ids;
    for (const JobStatus& row : m_rows) {
        if (isFinished(row.state) && row.state != JobState::Failed) {
            ids.push_back(row.id);
        }
    }
    remove(ids);
}

int QueueModel::rowOf(JobId id) const {
    return static_cast<int>(std::ranges::find(m_rows, id, &JobStatus::id) - m_rows.begin());
}

void QueueModel::moveBefore(const std::vector<JobId>& ids, int row) {
    const auto firstStaying =
        std::find_if(m_rows.begin() + std::clamp(row, 0, rowCount()), m_rows.end(),
                     [&](const JobStatus& other) { return !std::ranges::count(ids, other.id); });
    const std::optional<JobId> next =
        firstStaying == m_rows.end() ? std::nullopt : std::optional(firstStaying->id);
    for (const JobId id : ids) {
        const int from = rowOf(id);
        const int to = next ? rowOf(*next) : rowCount();
        if (from < rowCount() && beginMoveRows({}, from, from, {}, to)) {
            m_queue.moveBefore(id, next);
            const auto first = m_rows.begin();
            std::rotate(first + std::min(from, to), first + from + (from < to ? 1 : 0),
                        first + std::max(from + 1, to));
            endMoveRows();
        }
    }
    refreshAndSave();
}

void QueueModel::setPaused(bool paused) {
    m_paused = paused;
    m_queue.setPaused(paused);
    m_notice.clear();
    if (!m_rows.empty()) {
        Q_EMIT dataChanged(index(0, 0), index(rowCount() - 1, ColumnCount - 1));
    }
    refreshAndSave();
}

void QueueModel::setPreferences(const QueuePreferences& preferences) {
    m_preferences = preferences;
    m_queue.setMemoryLimit(preferences.memoryBytes);
    if (m_store) {
        QueueStore::savePreferences(preferences);
    }
    Q_EMIT changed();
}

void QueueModel::poll() {
    if (refresh()) {
        // A save that a crash prevents loses nothing: a restored job finds its output and skips it.
        if (!m_saveSoon.isActive()) {
            m_saveSoon.start();
        }
        Q_EMIT changed();
    }
    if (!hasUnfinishedJobs()) {
        m_poll.stop();
    }
}

void QueueModel::refreshAndSave() {
    refresh();
    saveAndAnnounce();
}

void QueueModel::saveAndAnnounce() {
    m_saveSoon.stop();
    if (m_store) {
        m_store->save(m_rows);
    }
    m_poll.start();
    Q_EMIT changed();
}

/// Only this model adds, removes and moves jobs, so the queue's order is always that of the rows.
bool QueueModel::refresh() {
    const std::vector<JobStatus> before = std::exchange(m_rows, m_queue.jobs());
    std::vector<JobStatus> finished;
    bool stateChanged = false;
    for (int row = 0; row < rowCount(); ++row) {
        const JobStatus& now = m_rows[row];
        const bool isNewState = now.state != before[row].state;
        stateChanged = stateChanged || isNewState;
        if (isNewState || now.progress != before[row].progress) {
            Q_EMIT dataChanged(index(row, 0), index(row, ColumnCount - 1));
        }
        if (isNewState && isFinished(now.state)) {
            finished.push_back(now);
        }
    }
    for (const JobStatus& status : finished) {
        Q_EMIT jobFinished(status);
    }
    return stateChanged;
}

bool QueueModel::hasUnfinishedJobs() const {
    return !std::ranges::all_of(m_rows, isFinished, &JobStatus::state);
}

bool QueueModel::willWrite(const std::filesystem::path& output) const {
    const std::filesystem::path wanted = std::filesystem::absolute(output).lexically_normal();
    return std::ranges::any_of(m_rows, [&](const JobStatus& row) {
        return !isFinished(row.state) && row.job->output.lexically_normal() == wanted;
    });
}

QString QueueModel::summary() const {
    QStringList counts;
    for (const JobState state : {JobState::Running, JobState::Waiting, JobState::Done, JobState::Skipped,
                                 JobState::Failed, JobState::Cancelled}) {
        if (const auto count = std::ranges::count(m_rows, state, &JobStatus::state); count > 0) {
            counts << countText(count) + ' ' + QString::fromUtf8(stateName(state));
        }
    }
    return m_paused && !counts.empty() ? tr("Paused: %1").arg(counts.join(", ")) : counts.join(", ");
}

int QueueModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_rows.size());
}

int QueueModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : ColumnCount;
}

QVariant QueueModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) {
        return {};
    }
    const JobStatus& status = m_rows[index.row()];
    switch (role) {
    case Qt::DisplayRole:
        return cellText(status, static_cast<Column>(index.column()), m_paused);
    case Qt::ToolTipRole:
        return plainToolTip(detailsText(status));
    case shareRole:
        return status.state == JobState::Running ? QVariant(status.progress.share) : QVariant();
    case attentionRole:
        return !remarksOf(status).empty();
    default:
        return {};
    }
}

QVariant QueueModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || role != Qt::DisplayRole) {
        return {};
    }
    return QStringList{tr("Stack"), tr("Status"), tr("Progress"), tr("Speed"), tr("Time left"), tr("Result")}
        .value(section);
}

Qt::ItemFlags QueueModel::flags(const QModelIndex& index) const {
    // Rows are dropped between others, never onto one.
    return QAbstractTableModel::flags(index) |
           (index.isValid() ? Qt::ItemIsDragEnabled : Qt::ItemIsDropEnabled);
}

QStringList QueueModel::mimeTypes() const {
    return {jobsMimeType};
}

QMimeData* QueueModel::mimeData(const QModelIndexList& indexes) const {
    std::set<int> rows;
    std::ranges::transform(indexes, std::inserter(rows, rows.end()), &QModelIndex::row);
    QByteArrayList ids;
    for (const int row : rows) {
        ids << QByteArray::number(qulonglong{m_rows[row].id});
    }
    auto* data = new QMimeData;
    data->setData(jobsMimeType, ids.join(' '));
    return data;
}

bool QueueModel::dropMimeData(const QMimeData* data, Qt::DropAction, int row, int, const QModelIndex&) {
    std::vector<JobId> ids;
    for (const QByteArray& id : data->data(jobsMimeType).split(' ')) {
        ids.push_back(id.toULongLong());
    }
    moveBefore(ids, row < 0 ? rowCount() : row);
    return true;
}

} // namespace apr::gui
