#include "engine/jobs/job_queue.h"

#include "engine/jobs/scheduler.h"

namespace apr {

JobQueue::JobQueue(Gpus gpus, const ResourceLimits& limits)
    : m_scheduler(std::make_unique<Scheduler>(std::move(gpus), limits)) {}

JobQueue::~JobQueue() {
    cancelAll();
}

JobId JobQueue::add(Job job, JobState state, JobOutcome outcome) {
    const auto entry = std::make_shared<Scheduler::Entry>();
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
    if (Scheduler::Entry* entry = m_scheduler->find(id)) {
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
    Scheduler::Entry* entry = m_scheduler->find(id);
    if (entry && (entry->status.state == JobState::Failed || entry->status.state == JobState::Cancelled)) {
        entry->stop = {};
        m_scheduler->waitAgain(*entry, backend.value_or(entry->status.job->backend));
    }
}

bool JobQueue::remove(JobId id) {
    Scheduler& queue = *m_scheduler;
    const std::lock_guard lock(queue.mutex);
    if (Scheduler::Entry* entry = queue.find(id); entry && entry->status.state != JobState::Running) {
        queue.cancel(*entry);
        queue.entries.erase(queue.places.extract(id).mapped());
        return true;
    }
    return false;
}

void JobQueue::moveBefore(JobId id, std::optional<JobId> next) {
    Scheduler& queue = *m_scheduler;
    const std::lock_guard lock(queue.mutex);
    if (Scheduler::Entry* entry = queue.find(id)) {
        // Far from the front it should hold no open files.
        entry->opened.reset();
        const auto place = next && queue.find(*next) ? queue.places[*next] : queue.entries.end();
        queue.entries.splice(place, queue.entries, queue.places[id]);
        queue.wake();
    }
}

void JobQueue::setPaused(bool paused) {
    const std::lock_guard lock(m_scheduler->mutex);
    m_scheduler->paused = paused;
    m_scheduler->wake();
}

std::shared_ptr<void> JobQueue::giveWay() {
    const auto countPreviews = [queue = m_scheduler.get()](int change) {
        const std::lock_guard lock(queue->mutex);
        queue->previews += change;
        queue->wake();
    };
    countPreviews(1);
    return {this, [countPreviews](void*) { countPreviews(-1); }};
}

void JobQueue::setMemoryLimit(std::optional<std::size_t> bytes) {
    const std::lock_guard lock(m_scheduler->mutex);
    m_scheduler->pool.setMemoryLimit(bytes);
    m_scheduler->wake();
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
    queue.jobFinished.wait_for(lock, patience, anyFinished);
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

void JobQueue::waitUntilFinished() const {
    Scheduler& queue = *m_scheduler;
    std::unique_lock lock(queue.mutex);
    queue.jobFinished.wait(lock, [&] { return queue.waitingCount + queue.runningCount == 0; });
}

} // namespace apr
