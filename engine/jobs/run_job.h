#pragma once

#include "engine/jobs/job_status.h"
#include "engine/jobs/opened_job.h"
#include "engine/jobs/workplace.h"

namespace apr {

struct JobControl {
    std::stop_token stop;
    /// Gets the finished share of the whole job, on one thread at a time. May be empty.
    std::function<void(JobStage, double)> onProgress;
};

/// Writes the job's files, each complete or not at all, on the calling thread's oneTBB arena. Returns Done,
/// or Skipped if all were there already. Throws Cancelled or an Error; `outcome` then holds what was
/// finished.
JobState runJob(const OpenedJob& opened, Workplace& workplace, const JobControl& control,
                JobOutcome& outcome);

} // namespace apr
