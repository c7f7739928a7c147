#pragma once

#include "engine/jobs/backend_pool.h"
#include "engine/jobs/job_queue.h"

#include <tbb/global_control.h>

#include <condition_variable>
#include <list>
#include <thread>
#include <unordered_map>

namespace apr {

/// The inside of JobQueue: its list of jobs, and the workers that open and run them.
class JobQueue::Scheduler {
public:
    using Lock = std::unique_lock<std::mutex>;

    struct Entry {
        JobStatus status;
        std::stop_source stop;
        /// A waiting job near the front is opened ahead of its turn, which tells what it needs.
        bool opening = false;
        std::shared_ptr<const OpenedJob> opened;
        Demand demand;
    };
    using Entries = std::list<std::shared_ptr<Entry>>;

    Scheduler(Gpus gpus, const ResourceLimits& limits);
    ~Scheduler();

    /// Null for an unknown id.
    [[nodiscard]] Entry* find(JobId id) const;
    void cancel(Entry& entry);
    /// It keeps the files that it had completed.
    void waitAgain(Entry& entry, BackendChoice backend);
    void setState(Entry& entry, JobState state);
    /// Tells workers, paused jobs and waiting callers that something changed.
    void wake();

    /// Guards everything here. It is never held during slow work.
    std::mutex mutex;
    std::condition_variable jobFinished;
    Entries entries;
    std::unordered_map<JobId, Entries::iterator> places;
    JobId lastId = 0;
    std::size_t waitingCount = 0;
    std::size_t runningCount = 0;
    bool paused = false;
    int previews = 0;
    BackendPool pool;

private:
    class Stopwatch;

    void work();
    /// Each does one task and returns true, or finds none.
    bool startCards(Lock& lock);
    bool runFirst(Lock& lock);
    bool openAhead(Lock& lock);
    void rest(Lock& lock);
    template <class Task>
    void unlocked(Lock& lock, const Task& task);

    /// Returns Waiting if the job should try again with a card to itself.
    JobState run(Entry& entry, std::shared_ptr<const OpenedJob> opened, Lease& lease, JobOutcome& outcome);

    void clearLeftovers(const std::filesystem::path& folder);
    void report(Entry& entry, JobStage stage, double share, double voxels, Stopwatch& stopwatch);

    Gpus m_gpus;
    std::vector<int> m_devices;
    std::optional<tbb::global_control> m_threadLimit;
    std::condition_variable m_workChanged;
    std::condition_variable m_mayGoOn;
    std::filesystem::path m_clearedFolder;
    std::chrono::steady_clock::time_point m_clearedAt;
    bool m_closing = false;
    int m_freeWorkers = 0;
    std::vector<std::thread> m_workers;
};

} // namespace apr
