#pragma once

#include "engine/jobs/job_status.h"

#include <span>

namespace apr {

/// A header and one row per job, in UTF-8 with the mark that spreadsheets look for. Paths are absolute and
/// other text that could pass for a formula gets a leading apostrophe, so that all of it stays text.
[[nodiscard]] std::string summaryCsv(std::span<const JobStatus> jobs);

} // namespace apr
