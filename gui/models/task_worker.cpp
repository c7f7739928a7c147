#include "gui/models/task_worker.h"

#include <QTimer>

namespace apr::gui {

TaskWorker::TaskWorker() : m_thread([this](const std::stop_token& quit) { serve(quit); }) {}

TaskWorker::~TaskWorker() {
    cancelAll();
}

void TaskWorker::submit(int rank, Task task, std::chrono::milliseconds patience) {
    m_pending[rank] = ++m_lastId;
    const std::scoped_lock lock(m_mutex);
    m_tasks[rank] = {m_lastId, std::make_shared<const Task>(std::move(task))};
    if (m_running && m_running->rank == rank && patience.count() > 0) {
        QTimer::singleShot(patience, this, [this, id = m_running->id] { stopIfRunning(id); });
    } else if (m_running && m_running->rank >= rank) {
        m_running->stop.request_stop();
    }
    m_wake.notify_one();
}

void TaskWorker::cancel(int rank) {
    m_pending.erase(rank);
    m_cancelledUpTo[rank] = m_lastId;
    const std::scoped_lock lock(m_mutex);
    m_tasks.erase(rank);
    if (m_running && m_running->rank == rank) {
        m_running->stop.request_stop();
    }
}

void TaskWorker::cancelAll() {
    while (!m_pending.empty()) {
        cancel(m_pending.rbegin()->first);
    }
}

void TaskWorker::stopIfRunning(std::uint64_t id) {
    const std::scoped_lock lock(m_mutex);
    if (m_running && m_running->id == id) {
        m_running->stop.request_stop();
    }
}

void TaskWorker::serve(const std::stop_token& quit) {
    std::unique_lock lock(m_mutex);
    while (m_wake.wait(lock, quit, [this] { return !m_tasks.empty(); })) {
        auto task = m_tasks.begin()->second.task;
        const Running running = m_running.emplace(m_tasks.begin()->first, m_tasks.begin()->second.id);
        lock.unlock();
        run(running, *task);
        task.reset();
        lock.lock();
        m_running.reset();
    }
}

void TaskWorker::run(const Running& running, const Task& task) {
    const auto deliver = [this, rank = running.rank, id = running.id](std::function<void()> result) {
        auto ifWanted = [this, rank, id, result = std::move(result)] {
            if (id > m_cancelledUpTo[rank]) {
                result();
            }
        };
        QMetaObject::invokeMethod(this, std::move(ifWanted), Qt::QueuedConnection);
    };
    Message error;
    try {
        task({{running.stop.get_token(), {}}, deliver});
    } catch (const Cancelled&) {
        if (running.stop.stop_requested()) {
            return;
        }
    } catch (const std::bad_alloc&) {
        error = {tr("There is not enough memory.").toStdString(), Remedy::LowerMemoryLimit};
    } catch (const Error& failure) {
        error = failure.message();
    } catch (const std::exception& failure) {
        error = Message(failure.what());
    }
    deliver([this, rank = running.rank, id = running.id, error] { finish(rank, id, error); });
    const std::scoped_lock lock(m_mutex);
    std::erase_if(m_tasks, [&](const auto& entry) { return entry.second.id == running.id; });
}

void TaskWorker::finish(int rank, std::uint64_t id, const Message& error) {
    if (!isPending(rank) || m_pending[rank] != id) {
        return;
    }
    m_pending.erase(rank);
    if (!error.empty()) {
        Q_EMIT failed(error);
    }
    Q_EMIT taskEnded();
}

} // namespace apr::gui
