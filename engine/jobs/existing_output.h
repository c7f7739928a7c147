#pragma once

#include "engine/jobs/job_status.h"
#include "engine/jobs/opened_job.h"
#include "engine/jobs/verify/verify.h"

namespace apr {

/// The outputs that the job has to write. It may skip one that has every checksum right and was made from the
/// same source and settings; if the job verifies and that file never was, it is done now, within
/// `verifyBytes`. Adds the skipped files, their verdict and any notes to `outcome`. Throws OutputError if
/// another file has an output's name and the job may neither overwrite it nor set it aside, and Cancelled.
[[nodiscard]] std::vector<OutputFile> missingOutputs(const OpenedJob& opened, std::size_t verifyBytes,
                                                     const RunControl& control, JobOutcome& outcome);

/// Throws the OutputError that the job would end with, even if it may overwrite, as a result of other data
/// has the name of an output. Changes no file.
void checkSparesOtherData(const OpenedJob& opened, const RunControl& control = {});

} // namespace apr
