#include "engine/jobs/scheduler.h"

#include "engine/base/temporary_files.h"

#include <tbb/task_arena.h>

namespace apr {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int jobsOpenedAhead = 4;
/// After this long without a job, buffers go back to the system.
constexpr std::chrono::seconds bufferLifetime{2};

/// The one place where a job's exceptions end.
template <class Work>
JobState outcomeOf(const Job& job, int threads, JobOutcome& outcome, const Work& work) {
    try {
        // oneTBB gives its threads to previews first. With its own arena a job never runs another's tasks.
        tbb::task_arena arena(threads, 1, tbb::task_arena::priority::low);
        return arena.execute(work);
    } catch (const Cancelled&) {
        return JobState::Cancelled;
    } catch (const std::bad_alloc&) {
        outcome.error = {"the machine ran out of memory", Remedy::LowerMemoryLimit};
    } catch (const std::exception& error) {
        outcome.error = {error.what()};
        outcome.wrongSettings = dynamic_cast<const SettingsError*>(&error) != nullptr;
    }
    const auto mentions = [&](const std::filesystem::path& file) {
        return outcome.error.cause.find(file.string()) != std::string::npos;
    };
    if (!mentions(sourceLocation(job.input)) && !mentions(job.output)) {
        outcome.error.file = job.input;
    }
    return JobState::Failed;
}

} // namespace

/// The time for which a job has worked.
class JobQueue::Scheduler::Stopwatch {
public:
    [[nodiscard]] double seconds() const {
        return std::chrono::duration<double>(Clock::now() - m_start).count();
    }
    [[nodiscard]] bool onJobThread() const { return std::this_thread::get_id() == m_thread; }
    void leaveOut(Clock::duration pause) { m_start += pause; }

private:
    Clock::time_point m_start = Clock::now();
    std::thread::id m_thread = std::this_thread::get_id();
};

JobQueue::Scheduler::Scheduler(Gpus gpus, const ResourceLimits& limits)
    : pool(limits), m_gpus(std::move(gpus)), m_devices(limits.devices) {
    if (limits.threads) {
        m_threadLimit.emplace(tbb::global_control::max_allowed_parallelism, *limits.threads);
    }
}

JobQueue::Scheduler::~Scheduler() {
    {
        const Lock lock(mutex);
        m_closing = true;
        wake();
    }
    for (std::thread& worker : m_workers) {
        worker.join();
    }
}

JobQueue::Scheduler::Entry* JobQueue::Scheduler::find(JobId id) const {
    const auto place = places.find(id);
    return place == places.end() ? nullptr : place->second->get();
}

void JobQueue::Scheduler::cancel(Entry& entry) {
    if (entry.status.state == JobState::Running) {
        entry.stop.request_stop();
        wake();
    } else if (entry.status.state == JobState::Waiting) {
        entry.opened.reset();
        setState(entry, JobState::Cancelled);
    }
}

void JobQueue::Scheduler::waitAgain(Entry& entry, BackendChoice backend) {
    Job job = *entry.status.job;
    job.backend = backend;
    job.skipExisting = job.skipExisting || !entry.status.outcome.outputs.empty();
    entry.status.job = std::make_shared<const Job>(std::move(job));
    entry.status.outcome = {};
    setState(entry, JobState::Waiting);
}

void JobQueue::Scheduler::setState(Entry& entry, JobState state) {
    const JobState before = std::exchange(entry.status.state, state);
    waitingCount += int{state == JobState::Waiting} - int{before == JobState::Waiting};
    runningCount += int{state == JobState::Running} - int{before == JobState::Running};
    entry.status.progress = {};
    if (isFinished(state)) {
        jobFinished.notify_all();
    }
    wake();
}

/// A worker is started whenever all are busy. The pool and `jobsOpenedAhead` bound their number.
void JobQueue::Scheduler::wake() {
    if (m_freeWorkers == 0 && waitingCount > 0 && !m_closing) {
        m_workers.emplace_back([this] { work(); });
        ++m_freeWorkers;
    }
    m_workChanged.notify_all();
    m_mayGoOn.notify_all();
}

template <class Task>
void JobQueue::Scheduler::unlocked(Lock& lock, const Task& task) {
    --m_freeWorkers;
    wake();
    lock.unlock();
    task();
    lock.lock();
    ++m_freeWorkers;
}

void JobQueue::Scheduler::work() {
    Lock lock(mutex);
    while (!m_closing) {
        const bool worked = !paused && (runFirst(lock) || startCards(lock) || openAhead(lock));
        if (!worked) {
            rest(lock);
        }
    }
}

void JobQueue::Scheduler::rest(Lock& lock) {
    if (runningCount > 0 || !pool.hasIdleBackends()) {
        m_workChanged.wait(lock);
    } else if (m_workChanged.wait_for(lock, bufferLifetime) == std::cv_status::timeout && runningCount == 0) {
        auto backends = pool.takeIdleBackends();
        unlocked(lock, [&] { backends.clear(); });
    }
}

bool JobQueue::Scheduler::startCards(Lock& lock) {
    if (!pool.takeGpuRequest()) {
        return false;
    }
    StartedGpus started;
    unlocked(lock, [&] { started = startGpus(m_gpus, m_devices); });
    pool.addGpus(std::move(started));
    wake();
    return true;
}

bool JobQueue::Scheduler::openAhead(Lock& lock) {
    int passed = 0;
    const auto found = std::ranges::find_if(entries, [&](const auto& entry) {
        return entry->status.state == JobState::Waiting &&
               (++passed > jobsOpenedAhead || (!entry->opened && !entry->opening));
    });
    // Shared, because the job may leave the list while the lock is released.
    const std::shared_ptr<Entry> entry = found == entries.end() ? nullptr : *found;
    if (!entry || passed > jobsOpenedAhead) {
        return false;
    }
    const std::shared_ptr<const Job> job = entry->status.job;
    entry->opening = true;
    std::shared_ptr<const OpenedJob> opened;
    Demand demand;
    JobOutcome outcome;
    JobState state = JobState::Waiting;
    unlocked(lock, [&] {
        state = outcomeOf(*job, pool.threads(), outcome, [&] {
            opened = std::make_shared<const OpenedJob>(openJob(*job));
            demand = demandOf(*opened);
            return JobState::Waiting;
        });
    });
    entry->opening = false;
    // Meanwhile it may have been cancelled or removed, and even retried as another job.
    if (entry->status.state == JobState::Waiting && entry->status.job == job) {
        entry->opened = state == JobState::Waiting ? opened : nullptr;
        entry->demand = demand;
        entry->status.outcome = outcome;
        setState(*entry, state);
    }
    return true;
}

bool JobQueue::Scheduler::runFirst(Lock& lock) {
    const auto first = std::ranges::find_if(
        entries, [](const auto& entry) { return entry->status.state == JobState::Waiting; });
    const std::shared_ptr<Entry> entry = first == entries.end() ? nullptr : *first;
    if (!entry || !entry->opened) {
        return false;
    }
    std::optional<Lease> lease = pool.tryLease(entry->demand, waitingCount);
    if (!lease) {
        return false;
    }
    std::shared_ptr<const OpenedJob> opened = std::move(entry->opened);
    setState(*entry, JobState::Running);
    JobOutcome outcome;
    JobState state = JobState::Failed;
    unlocked(lock, [&] { state = run(*entry, std::move(opened), *lease, outcome); });
    pool.giveBack(std::move(*lease));
    entry->status.outcome = std::move(outcome);
    if (state == JobState::Waiting) {
        pool.stopSharingCards();
        waitAgain(*entry, BackendChoice::Cuda);
    } else {
        setState(*entry, state);
    }
    return true;
}

JobState JobQueue::Scheduler::run(Entry& entry, std::shared_ptr<const OpenedJob> opened, Lease& lease,
                                  JobOutcome& outcome) {
    const Job& job = *entry.status.job;
    Stopwatch stopwatch;
    const JobState state = outcomeOf(job, lease.threads, outcome, [&] {
        openBackend(lease, m_gpus, job.backend, outcome);
        {
            const Lock lock(mutex);
            entry.status.outcome.setBackend(*lease.workplace.backend);
        }
        clearLeftovers(opened->outputFolder());
        // It may have waited for hours since it was opened.
        if (opened->inputChanged()) {
            opened = std::make_shared<const OpenedJob>(openJob(job));
        }
        const auto voxels = static_cast<double>(opened->voxelsPerTimePoint() * opened->times.size());
        const auto onProgress = [&](JobStage stage, double share) {
            report(entry, stage, share, voxels, stopwatch);
        };
        try {
            return runJob(*opened, lease.workplace, {entry.stop.get_token(), onProgress}, outcome);
        } catch (const DeviceError&) {
            if (!lease.sharesCard) {
                throw;
            }
            return JobState::Waiting;
        }
    });
    outcome.seconds = stopwatch.seconds();
    // A card that has failed gets a fresh start.
    if (state == JobState::Failed || state == JobState::Waiting) {
        lease.workplace.backend.reset();
    }
    return state;
}

/// Listing a folder of thousands of outputs for each of them would take longer than converting.
void JobQueue::Scheduler::clearLeftovers(const std::filesystem::path& folder) {
    Lock lock(mutex);
    if (folder != m_clearedFolder || Clock::now() - m_clearedAt > std::chrono::minutes(1)) {
        m_clearedFolder = folder;
        m_clearedAt = Clock::now();
        lock.unlock();
        removeStaleTemporaries(folder);
    }
}

void JobQueue::Scheduler::report(Entry& entry, JobStage stage, double share, double voxels,
                                 Stopwatch& stopwatch) {
    Lock lock(mutex);
    JobProgress& progress = entry.status.progress;
    progress.stage = stage;
    progress.share = std::max(progress.share, share);
    if (const double seconds = stopwatch.seconds();
        seconds > 0.3 && stage > JobStage::Thresholds && share > 0) {
        progress.voxelsPerSecond = voxels * share / seconds;
        progress.secondsLeft = seconds * (1 - share) / share;
    }
    // Only the job's own thread waits: oneTBB's must stay free for the preview.
    if ((paused || previews > 0) && stopwatch.onJobThread()) {
        const Clock::time_point start = Clock::now();
        m_mayGoOn.wait(lock, [&] { return (!paused && previews == 0) || entry.stop.stop_requested(); });
        stopwatch.leaveOut(Clock::now() - start);
    }
}

} // namespace apr
