#include "engine/jobs/job_queue.h"

#include "engine/base/temporary_files.h"
#include "engine/jobs/job_run.h"

#include <fmt/format.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <condition_variable>
#include <deque>
#include <list>
#include <numeric>
#include <thread>
#include <unordered_map>

namespace apr {
namespace {

using Clock = std::chrono::steady_clock;
using Lock = std::unique_lock<std::mutex>;

constexpr int jobsOpenedAhead = 4;
/// After this long without a job, buffers go back to the system.
constexpr std::chrono::seconds bufferLifetime{2};

/// The index of one of a job's missing outputs, or its preparation.
using Task = std::size_t;
constexpr Task preparation = std::numeric_limits<Task>::max();

struct Ending {
    enum Kind : std::uint8_t { Done, Cancelled, Failed, WrongSettings, OutOfMemory, CardFailed };
    Kind kind = Done;
    Message error = {};
    bool cardsAreLost = false;
};

/// The one place where a job's exceptions end.
template <class Work>
Ending endingOf(int threads, const Work& work) {
    try {
        // oneTBB gives its threads to previews first. With its own arena a task never runs another's work.
        tbb::task_arena(threads, 1, tbb::task_arena::priority::low).execute(work);
        return {};
    } catch (const Cancelled&) {
        return {Ending::Cancelled};
    } catch (const SettingsError& error) {
        return {Ending::WrongSettings, error.message()};
    } catch (const MemoryError& error) {
        return {Ending::OutOfMemory, error.message()};
    } catch (const CardsLost& error) {
        return {Ending::CardFailed, error.message(), true};
    } catch (const DeviceError& error) {
        return {Ending::CardFailed, error.message()};
    } catch (const Error& error) {
        return {Ending::Failed, error.message()};
    } catch (const std::bad_alloc&) {
        return {Ending::Failed, {"the machine ran out of memory", Remedy::LowerMemoryLimit}};
    } catch (const std::exception& error) {
        return {Ending::Failed, {error.what()}};
    }
}

/// A job from when it is opened, shortly before its turn, until it has finished.
struct ActiveJob {
    std::unique_ptr<JobRun> run;
    Demand demand;
    Reservation cache;
    std::stop_source stop;
    std::deque<Task> ready{preparation};
    int runningTasks = 0;
    std::size_t unfinishedTasks = 1;
    bool wroteFiles = false;

    /// Its clock runs while any task works, as opposed to standing still.
    int workingTasks = 0;
    Clock::duration worked{};
    Clock::time_point clockRead;

    /// Returns the seconds so far.
    double countWorking(int change) {
        const Clock::time_point before = std::exchange(clockRead, Clock::now());
        worked += workingTasks > 0 ? clockRead - before : Clock::duration{};
        workingTasks += change;
        return std::chrono::duration<double>(worked).count();
    }
};

struct Entry {
    JobStatus status;
    bool opening = false;
    std::unique_ptr<ActiveJob> active;

    void setError(const Ending& ending) {
        Message& error = status.outcome.error = ending.error;
        error.file = error.file.empty() ? status.job->input : error.file;
        if (ending.kind == Ending::CardFailed && error.remedy == Remedy::None) {
            error.remedy = Remedy::UseCpu;
        }
        status.outcome.wrongSettings = ending.kind == Ending::WrongSettings;
    }
};

} // namespace

/// The list of jobs, and the workers that take their tasks in its order.
class JobQueue::Scheduler {
public:
    using Entries = std::list<std::shared_ptr<Entry>>;

    Scheduler(Gpus gpus, const ResourceLimits& limits) : machine(std::move(gpus), limits) {
        if (limits.threads) {
            m_threadLimit.emplace(tbb::global_control::max_allowed_parallelism, *limits.threads);
        }
    }

    ~Scheduler() {
        {
            const Lock lock(mutex);
            m_closing = true;
            m_workChanged.notify_all();
        }
        std::ranges::for_each(m_workers, &std::thread::join);
    }

    /// Null for an unknown id.
    [[nodiscard]] Entry* find(JobId id) const {
        const auto place = places.find(id);
        return place == places.end() ? nullptr : place->second->get();
    }

    void cancel(Entry& entry) {
        if (entry.status.state == JobState::Waiting) {
            entry.active.reset();
            setState(entry, JobState::Cancelled);
        } else if (entry.active) {
            stopTasks(*entry.active);
        }
    }

    void setState(Entry& entry, JobState state) {
        const JobState before = std::exchange(entry.status.state, state);
        waitingCount += int{state == JobState::Waiting} - int{before == JobState::Waiting};
        runningCount += int{state == JobState::Running} - int{before == JobState::Running};
        entry.status.progress = {};
        if (isFinished(state)) {
            workEnded.notify_all();
        }
        wakeWorker();
    }

    /// One is enough, since a worker that finds work wakes the next. One is started whenever all are busy;
    /// the machine and `jobsOpenedAhead` bound their number.
    void wakeWorker() {
        if (m_freeWorkers == 0 && waitingCount + runningCount > 0) {
            m_workers.emplace_back([this] { work(); });
            ++m_freeWorkers;
        }
        m_workChanged.notify_one();
    }

    /// Guards everything here. It is never held during slow work.
    std::mutex mutex;
    /// A job has finished, or a task has ended or come to stand still.
    std::condition_variable workEnded;
    std::condition_variable mayGoOn;
    Machine machine;
    Entries entries;
    std::unordered_map<JobId, Entries::iterator> places;
    /// The running jobs that still have tasks, oldest first.
    std::vector<Entry*> started;
    JobId lastId = 0;
    std::size_t waitingCount = 0;
    std::size_t runningCount = 0;
    bool paused = false;
    int previews = 0;

private:
    void work() {
        Lock lock(mutex);
        while (!m_closing) {
            // Each of these does one piece of work and returns true, or finds none.
            if (!finishJob(lock) && (paused || !(runTask(lock) || startCards(lock) || openAhead(lock)))) {
                rest(lock);
            }
        }
    }

    template <class Work>
    void unlocked(Lock& lock, const Work& slowWork) {
        --m_freeWorkers;
        wakeWorker();
        lock.unlock();
        slowWork();
        lock.lock();
        ++m_freeWorkers;
    }

    void rest(Lock& lock) {
        if (runningCount > 0 || !machine.hasIdleBackends()) {
            m_workChanged.wait(lock);
        } else if (m_workChanged.wait_for(lock, bufferLifetime) == std::cv_status::timeout &&
                   runningCount == 0) {
            std::vector<Lease> idle = machine.takeIdleBackends();
            unlocked(lock, [&] { idle.clear(); });
        }
    }

    bool startCards(Lock& lock) {
        if (!machine.takeCardRequest()) {
            return false;
        }
        StartedCards cards;
        unlocked(lock, [&] { cards = machine.startCards(); });
        machine.addCards(std::move(cards));
        return true;
    }

    /// Opening a waiting job near the front tells what it needs.
    bool openAhead(Lock& lock) {
        int passed = 0;
        const auto found = std::ranges::find_if(entries, [&](const auto& entry) {
            return waitingCount == 0 || (entry->status.state == JobState::Waiting &&
                                         (++passed > jobsOpenedAhead || (!entry->active && !entry->opening)));
        });
        if (found == entries.end() || waitingCount == 0 || passed > jobsOpenedAhead) {
            return false;
        }
        // Shared, because the job may leave the list while the lock is released.
        const std::shared_ptr<Entry> entry = *found; // NOLINT(performance-unnecessary-copy-initialization)
        const std::shared_ptr<const Job> job = entry->status.job;
        auto active = std::make_unique<ActiveJob>();
        Ending ending;
        entry->opening = true;
        unlocked(lock, [&] {
            ending = endingOf(machine.threads(), [&] { active->run = std::make_unique<JobRun>(*job); });
        });
        entry->opening = false;
        // Meanwhile it may have been cancelled or removed, and even retried as another job.
        if (entry->status.state != JobState::Waiting || entry->status.job != job) {
            return true;
        }
        if (ending.kind == Ending::Done) {
            active->demand = active->run->demand();
            entry->active = std::move(active);
        } else {
            entry->setError(ending);
            setState(*entry, JobState::Failed);
        }
        return true;
    }

    /// The tasks of running jobs come before the next job, and none is passed over for a smaller one.
    [[nodiscard]] Entry* nextInLine() const {
        const auto running =
            std::ranges::find_if(started, [](Entry* entry) { return !entry->active->ready.empty(); });
        if (running != started.end() || waitingCount == 0) {
            return running != started.end() ? *running : nullptr;
        }
        Entry& waiting = **std::ranges::find(entries, JobState::Waiting,
                                             [](const auto& entry) { return entry->status.state; });
        return waiting.active ? &waiting : nullptr;
    }

    bool runTask(Lock& lock) {
        Entry* entry = nextInLine();
        if (entry == nullptr) {
            return false;
        }
        ActiveJob& job = *entry->active;
        const auto addReady = [](std::size_t sum, Entry* other) { return sum + other->active->ready.size(); };
        std::optional<Lease> lease = machine.tryLease(
            job.demand, std::accumulate(started.begin(), started.end(), waitingCount, addReady), job.cache);
        if (!lease) {
            return false;
        }
        if (entry->status.state == JobState::Waiting) {
            started.push_back(entry);
            setState(*entry, JobState::Running);
        }
        const Task task = job.ready.front();
        job.ready.pop_front();
        ++job.runningTasks;
        job.countWorking(1);
        Ending ending;
        std::size_t outputs = 0;
        unlocked(lock, [&] {
            ending = endingOf(lease->threads, [&] { outputs = perform(*entry, task, *lease); });
            // A card that has failed gets a fresh start.
            if (ending.kind != Ending::Done && ending.kind != Ending::Cancelled) {
                lease->backend.reset();
            }
        });
        --job.runningTasks;
        job.countWorking(-1);
        if (ending.kind != Ending::Done) {
            handleFailure(*entry, task, *lease, ending);
        } else if (--job.unfinishedTasks; task == preparation) {
            addOutputs(job, outputs, *lease);
        }
        machine.giveBack(std::move(*lease));
        if (paused || previews > 0) {
            workEnded.notify_all();
        }
        return true;
    }

    /// Without the lock. Returns the number of outputs that a preparation has found missing.
    std::size_t perform(Entry& entry, Task task, Lease& lease) {
        ActiveJob& job = *entry.active;
        machine.equip(lease);
        const JobControl control{job.stop.get_token(),
                                 [&, worker = std::this_thread::get_id()](JobStage stage, double share) {
                                     // Only the worker stands still: oneTBB's threads must stay free for the
                                     // preview.
                                     report(entry, stage, share, std::this_thread::get_id() == worker);
                                 }};
        {
            const Lock lock(mutex);
            entry.status.outcome.setBackend(*lease.backend);
        }
        if (task != preparation) {
            job.run->write(task, lease, control);
            return 0;
        }
        clearLeftovers(job.run->opened().outputFolder());
        return job.run->prepare(lease, control);
    }

    static void addOutputs(ActiveJob& job, std::size_t outputs, const Lease& lease) {
        job.demand = job.run->demand();
        // They stay on the kind of processor, and may count on the memory, that the preparation found enough.
        job.demand.choice = lease.card == Lease::cpu ? BackendChoice::Cpu : BackendChoice::Cuda;
        job.demand.memory.leastWork = std::min(job.demand.memory.leastWork, lease.workBytes);
        job.cache = lease.cache;
        job.unfinishedTasks = outputs;
        job.wroteFiles = outputs > 0;
        job.ready.resize(job.stop.stop_requested() ? 0 : outputs);
        std::iota(job.ready.begin(), job.ready.end(), Task{0});
    }

    /// After a failure on a card, an `auto` job moves to the CPU, and any other tries once with a card to
    /// itself.
    void handleFailure(Entry& entry, Task task, const Lease& lease, const Ending& ending) {
        ActiveJob& job = *entry.active;
        JobOutcome& outcome = entry.status.outcome;
        if (ending.cardsAreLost) {
            machine.stopUsingCards(ending.error.cause);
        }
        if (ending.kind == Ending::Cancelled || !outcome.error.empty()) {
            return;
        }
        const bool cardFailed = ending.kind == Ending::CardFailed ||
                                (ending.kind == Ending::OutOfMemory && lease.card != Lease::cpu);
        const bool wantedCard = lease.card != Lease::cpu || !lease.cardProblem.empty();
        if (cardFailed && wantedCard && entry.status.job->backend == BackendChoice::Auto) {
            if (std::exchange(job.demand.choice, BackendChoice::Cpu) != BackendChoice::Cpu) {
                outcome.notes.emplace_back(
                    fmt::format("{} the CPU, which gives the same result: {}",
                                outcome.card.empty() ? "Used" : "Moved from " + outcome.card + " to",
                                ending.error.cause));
            }
        } else if (ending.kind == Ending::CardFailed && lease.sharesCard) {
            machine.stopSharingCards();
        } else {
            entry.setError(ending);
            stopTasks(job);
        }
        if (!job.stop.stop_requested()) {
            job.ready.push_front(task);
        }
    }

    void stopTasks(ActiveJob& job) {
        job.stop.request_stop();
        job.ready.clear();
        mayGoOn.notify_all();
        wakeWorker();
    }

    bool finishJob(Lock& lock) {
        const auto found = std::ranges::find_if(started, [](Entry* entry) {
            return entry->active->runningTasks == 0 && entry->active->ready.empty();
        });
        if (found == started.end()) {
            return false;
        }
        Entry& entry = **found;
        started.erase(found);
        std::unique_ptr<ActiveJob> job = std::move(entry.active);
        const JobOutcome& known = entry.status.outcome;
        const JobState state = !known.error.empty()       ? JobState::Failed
                               : job->unfinishedTasks > 0 ? JobState::Cancelled
                               : job->wroteFiles          ? JobState::Done
                                                          : JobState::Skipped;
        JobOutcome outcome;
        // The cache is about to be freed, and the next job should not have to do without its memory.
        job->cache.reset();
        unlocked(lock, [&] {
            outcome = job->run->takeOutcome(state == JobState::Done);
            outcome.seconds = job->countWorking(0);
            job.reset();
        });
        outcome.error = known.error;
        outcome.wrongSettings = known.wrongSettings;
        outcome.notes.insert(outcome.notes.begin(), known.notes.begin(), known.notes.end());
        if (state != JobState::Skipped) {
            outcome.backend = known.backend;
            outcome.card = known.card;
        }
        entry.status.outcome = std::move(outcome);
        setState(entry, state);
        return true;
    }

    /// Listing a folder of thousands of outputs for each of them would take longer than converting.
    void clearLeftovers(const std::filesystem::path& folder) {
        Lock lock(mutex);
        if (folder != m_clearedFolder || Clock::now() - m_clearedAt > std::chrono::minutes(1)) {
            m_clearedFolder = folder;
            m_clearedAt = Clock::now();
            lock.unlock();
            removeStaleTemporaries(folder);
        }
    }

    void report(Entry& entry, JobStage stage, double share, bool mayStandStill) {
        Lock lock(mutex);
        ActiveJob& job = *entry.active;
        JobProgress& progress = entry.status.progress;
        progress.stage = stage;
        progress.share = std::max(progress.share, share);
        if (const double seconds = job.countWorking(0);
            seconds > 0.3 && stage > JobStage::Thresholds && share > 0) {
            const auto voxels = static_cast<double>(job.demand.voxelsPerTimePoint * job.demand.timePoints);
            progress.voxelsPerSecond = voxels * share / seconds;
            progress.secondsLeft = seconds * (1 - share) / share;
        }
        if ((paused || previews > 0) && mayStandStill) {
            job.countWorking(-1);
            workEnded.notify_all();
            mayGoOn.wait(lock, [&] { return (!paused && previews == 0) || job.stop.stop_requested(); });
            job.countWorking(1);
        }
    }

    std::optional<tbb::global_control> m_threadLimit;
    std::condition_variable m_workChanged;
    std::filesystem::path m_clearedFolder;
    Clock::time_point m_clearedAt;
    bool m_closing = false;
    int m_freeWorkers = 0;
    std::vector<std::thread> m_workers;
};

JobQueue::JobQueue(Gpus gpus, const ResourceLimits& limits)
    : m_scheduler(std::make_unique<Scheduler>(std::move(gpus), limits)) {}

JobQueue::~JobQueue() {
    cancelAll();
    waitUntilFinished();
}

JobId JobQueue::add(Job job, JobState state, JobOutcome outcome) {
    const auto entry = std::make_shared<Entry>();
    entry->status = {
        0, std::make_shared<const Job>(std::move(job)), JobState::Cancelled, {}, std::move(outcome)};
    Scheduler& queue = *m_scheduler;
    const std::lock_guard lock(queue.mutex);
    entry->status.id = ++queue.lastId;
    queue.places[queue.lastId] = queue.entries.insert(queue.entries.end(), entry);
    queue.setState(*entry, isFinished(state) ? state : JobState::Waiting);
    return queue.lastId;
}

void JobQueue::cancel(JobId id) {
    const std::lock_guard lock(m_scheduler->mutex);
    if (Entry* entry = m_scheduler->find(id)) {
        m_scheduler->cancel(*entry);
    }
}

void JobQueue::cancelAll() {
    const std::lock_guard lock(m_scheduler->mutex);
    for (const auto& entry : m_scheduler->entries) {
        m_scheduler->cancel(*entry);
    }
}

void JobQueue::retry(JobId id, std::optional<BackendChoice> backend) {
    const std::lock_guard lock(m_scheduler->mutex);
    Entry* entry = m_scheduler->find(id);
    if (entry && (entry->status.state == JobState::Failed || entry->status.state == JobState::Cancelled)) {
        Job job = *entry->status.job;
        job.backend = backend.value_or(job.backend);
        job.skipExisting = job.skipExisting || !entry->status.outcome.outputs.empty();
        entry->status.job = std::make_shared<const Job>(std::move(job));
        entry->status.outcome = {};
        m_scheduler->setState(*entry, JobState::Waiting);
    }
}

bool JobQueue::remove(JobId id) {
    Scheduler& queue = *m_scheduler;
    const std::lock_guard lock(queue.mutex);
    if (Entry* entry = queue.find(id); entry && entry->status.state != JobState::Running) {
        queue.cancel(*entry);
        queue.entries.erase(queue.places.extract(id).mapped());
        return true;
    }
    return false;
}

void JobQueue::moveBefore(JobId id, std::optional<JobId> next) {
    Scheduler& queue = *m_scheduler;
    const std::lock_guard lock(queue.mutex);
    if (Entry* entry = queue.find(id)) {
        // Far from the front it should hold no open files.
        if (entry->status.state == JobState::Waiting) {
            entry->active.reset();
        }
        const auto place = next && queue.find(*next) ? queue.places[*next] : queue.entries.end();
        queue.entries.splice(place, queue.entries, queue.places[id]);
        queue.wakeWorker();
    }
}

void JobQueue::setPaused(bool paused) {
    const std::lock_guard lock(m_scheduler->mutex);
    m_scheduler->paused = paused;
    m_scheduler->mayGoOn.notify_all();
    m_scheduler->wakeWorker();
}

std::shared_ptr<void> JobQueue::giveWay() {
    const auto countPreviews = [queue = m_scheduler.get()](int change) {
        const std::lock_guard lock(queue->mutex);
        queue->previews += change;
        queue->mayGoOn.notify_all();
    };
    countPreviews(1);
    return {this, [countPreviews](void*) { countPreviews(-1); }};
}

void JobQueue::setMemoryLimit(std::optional<std::size_t> bytes) {
    const std::lock_guard lock(m_scheduler->mutex);
    m_scheduler->machine.ledger().setLimit(bytes);
    m_scheduler->wakeWorker();
}

Reservation JobQueue::reserveForPreview(std::size_t wantedBytes) {
    Lock lock(m_scheduler->mutex);
    if (m_scheduler->runningCount == 0) {
        std::vector<Lease> idle = m_scheduler->machine.takeIdleBackends();
        lock.unlock();
        idle.clear();
        lock.lock();
    }
    return m_scheduler->machine.ledger().reserveForPreview(wantedBytes);
}

std::vector<JobStatus> JobQueue::jobs() const {
    const std::lock_guard lock(m_scheduler->mutex);
    std::vector<JobStatus> jobs;
    jobs.reserve(m_scheduler->entries.size());
    for (const auto& entry : m_scheduler->entries) {
        jobs.push_back(entry->status);
    }
    return jobs;
}

std::vector<JobStatus> JobQueue::runningJobs() const {
    const std::lock_guard lock(m_scheduler->mutex);
    std::vector<JobStatus> running;
    for (auto entry = m_scheduler->entries.begin(); running.size() < m_scheduler->runningCount; ++entry) {
        if ((*entry)->status.state == JobState::Running) {
            running.push_back((*entry)->status);
        }
    }
    return running;
}

std::vector<JobStatus> JobQueue::takeFinished(std::chrono::milliseconds patience) {
    Scheduler& queue = *m_scheduler;
    std::unique_lock lock(queue.mutex);
    const auto anyFinished = [&] { return queue.entries.size() > queue.waitingCount + queue.runningCount; };
    queue.workEnded.wait_for(lock, patience, anyFinished);
    std::vector<JobStatus> finished;
    for (auto entry = queue.entries.begin(); anyFinished();) {
        if (isFinished((*entry)->status.state)) {
            finished.push_back((*entry)->status);
            queue.places.erase(finished.back().id);
            entry = queue.entries.erase(entry);
        } else {
            ++entry;
        }
    }
    return finished;
}

void JobQueue::waitUntilStill() const {
    Scheduler& queue = *m_scheduler;
    Lock lock(queue.mutex);
    queue.workEnded.wait(lock, [&] {
        return std::ranges::none_of(queue.started,
                                    [](Entry* entry) { return entry->active->workingTasks > 0; });
    });
}

void JobQueue::waitUntilFinished() const {
    Scheduler& queue = *m_scheduler;
    std::unique_lock lock(queue.mutex);
    queue.workEnded.wait(lock, [&] { return queue.waitingCount + queue.runningCount == 0; });
}

} // namespace apr
