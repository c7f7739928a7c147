#pragma once

#include "engine/jobs/opened_job.h"

namespace apr {

/// Whether the job may skip `output`: it exists, has every checksum right, and was made from the same source
/// and settings. If the job verifies and the file never was, that is done now, within `verifyBytes`.
/// Throws OutputError if any other file has that name and the job may not overwrite it, and Cancelled.
[[nodiscard]] bool canSkip(const OpenedJob& opened, const OutputFile& output, std::size_t verifyBytes,
                           const RunControl& control);

} // namespace apr
