#pragma once

#include "engine/jobs/job_status.h"
#include "engine/jobs/opened_job.h"
#include "engine/jobs/verify/verify.h"

namespace apr {

/// Whether the job may skip `output`: it exists, has every checksum right, and was made from the same source
/// and settings. If the job verifies and the file never was, that is done now, within `verifyBytes`.
/// Adds the file's error and any notes to `outcome`. Throws OutputError if another file has that name and the
/// job may neither overwrite it nor set it aside, and Cancelled.
[[nodiscard]] bool canSkip(const OpenedJob& opened, const OutputFile& output, std::size_t verifyBytes,
                           const RunControl& control, JobOutcome& outcome);

/// For Job::keepEarlier: sets aside the files that an earlier state of the source gave and this one does not,
/// as it has another number of time points.
void setAsideLeftovers(const OpenedJob& opened, JobOutcome& outcome);

/// Takes the errors of one verified file into the job's worst.
void addErrors(const std::vector<ChannelReport>& channels, JobOutcome& outcome);

} // namespace apr
