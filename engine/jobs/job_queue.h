#pragma once

#include "engine/compute/pipeline/backend.h"
#include "engine/jobs/job_status.h"
#include "engine/jobs/memory_ledger.h"
#include "engine/jobs/resource_limits.h"

#include <chrono>

namespace apr {

/// Runs jobs in order on worker threads, as many output files at once as cores, cards and memory allow.
/// One failure does not stop the rest. Any thread may call anything; only waits and the destructor block.
/// Calls with an unknown id do nothing.
class JobQueue {
public:
    /// With no `gpus` there is only the CPU.
    explicit JobQueue(Gpus gpus = {}, const ResourceLimits& limits = {});
    /// Cancels what is unfinished and waits for it to tidy up.
    ~JobQueue();

    /// With a finished `state`, it only lists a job of an earlier run.
    JobId add(Job job, JobState state = JobState::Waiting, JobOutcome outcome = {});

    void cancel(JobId id);
    void cancelAll();
    /// Lets a failed or cancelled job wait again. It keeps the files that it had completed.
    void retry(JobId id, std::optional<BackendChoice> backend = {});
    /// Returns false, and does nothing, for a running job.
    bool remove(JobId id);
    /// With no `next`, to the end.
    void moveBefore(JobId id, std::optional<JobId> next);

    /// While paused, no job starts and running ones stand still. They can still be cancelled.
    void setPaused(bool paused);
    /// Previews go first: running jobs stand still while the returned object lives.
    /// It must not outlive the queue.
    [[nodiscard]] std::shared_ptr<void> giveWay();
    /// Takes up to `wantedBytes` out of the memory that jobs may use. The result must not outlive the queue.
    [[nodiscard]] Reservation reserveForPreview(std::size_t wantedBytes);
    /// For the output files that have not been begun.
    void setMemoryLimit(std::optional<std::size_t> bytes);

    /// In the queue's order.
    [[nodiscard]] std::vector<JobStatus> jobs() const;
    [[nodiscard]] std::vector<JobStatus> runningJobs() const;
    /// Waits up to `patience` for a finished job, then removes and returns all that have finished.
    [[nodiscard]] std::vector<JobStatus> takeFinished(std::chrono::milliseconds patience);
    /// After a pause or giveWay(), waits until every running job has come to stand still.
    void waitUntilStill() const;
    /// Waits until no job is waiting or running.
    void waitUntilFinished() const;

private:
    class Scheduler;
    std::unique_ptr<Scheduler> m_scheduler;
};

} // namespace apr
