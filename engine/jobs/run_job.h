#pragma once

#include "engine/jobs/job_status.h"
#include "engine/jobs/opened_job.h"
#include "engine/pipeline/backend.h"

namespace apr {

/// What a job works with.
struct Workplace {
    /// An `auto` job replaces a card that fails with the CPU.
    std::unique_ptr<Backend> backend;
    /// For the job's buffers and particles.
    std::size_t memoryBytes = Conversion::unlimitedMemory;
    /// What the process needs besides, so that a refusal can name a limit that works.
    std::size_t otherBytes = 0;
};

struct JobControl {
    std::stop_token stop;
    /// Gets the finished share of the whole job, on one thread at a time. May be empty.
    std::function<void(JobStage, double)> onProgress;
};

/// The smallest Workplace::memoryBytes with which `backend` can do the job.
[[nodiscard]] std::size_t leastMemoryBytes(const Backend& backend, const OpenedJob& opened);

/// Writes the job's files, each complete or not at all, on the calling thread's oneTBB arena. Returns Done,
/// or Skipped if all were there already. Throws Cancelled or an Error; `outcome` then holds what was
/// finished.
JobState runJob(const OpenedJob& opened, Workplace& workplace, const JobControl& control,
                JobOutcome& outcome);

} // namespace apr
