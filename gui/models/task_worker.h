#pragma once

#include "engine/base/errors.h"
#include "engine/base/run_control.h"

#include <QObject>

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

namespace apr::gui {

/// What a task has while it runs.
struct TaskContext {
    RunControl control;
    /// Runs its argument on the worker's owning thread, unless the task is cancelled before then.
    std::function<void(std::function<void()>)> deliver;
};

/// One background thread that holds at most one task of each rank, the newest, and runs the lowest rank
/// first. A running task makes way for a lower rank and is run again afterwards.
class TaskWorker final : public QObject {
    Q_OBJECT

public:
    using Task = std::function<void(const TaskContext&)>;

    TaskWorker();
    /// Stops the running task and waits for it.
    ~TaskWorker() override;

    /// An older task of this rank may run on for `patience`, so that results keep coming during a drag.
    void submit(int rank, Task task, std::chrono::milliseconds patience = {});
    void cancel(int rank);
    void cancelAll();

    [[nodiscard]] bool isPending(int rank) const { return m_pending.contains(rank); }
    [[nodiscard]] bool isIdle() const { return m_pending.empty(); }

Q_SIGNALS:
    /// The newest task of its rank threw.
    void failed(const apr::Message& message);
    /// The newest task of some rank has ended, one way or the other.
    void taskEnded();

private:
    struct Entry {
        std::uint64_t id = 0;
        std::shared_ptr<const Task> task;
    };
    struct Running {
        int rank = 0;
        std::uint64_t id = 0;
        std::stop_source stop;
    };

    void serve(const std::stop_token& quit);
    void run(const Running& running, const Task& task);
    void finish(int rank, std::uint64_t id, const Message& error);
    void stopIfRunning(std::uint64_t id);

    // Only the thread that owns this object uses these three.
    std::uint64_t m_lastId = 0;
    std::map<int, std::uint64_t> m_pending;
    std::map<int, std::uint64_t> m_cancelledUpTo;

    std::mutex m_mutex;
    std::condition_variable_any m_wake;
    /// By rank. A task stays here until it has run to its end, so that an interrupted one runs again.
    std::map<int, Entry> m_tasks;
    std::optional<Running> m_running;
    std::jthread m_thread;
};

} // namespace apr::gui
