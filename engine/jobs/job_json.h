#pragma once

#include "engine/jobs/job_status.h"

#include <span>

/// Names that are not UTF-8 are kept as engine/base/path_text.h says.
namespace apr {

/// The version of saved queues that this release writes, and the newest that it reads.
inline constexpr int queueFormatVersion = 2;

/// Equal jobs give equal text.
[[nodiscard]] std::string jobToText(const Job& job);

/// The line of `apr convert --json`. Its error and notes are Message::text(), so a caller that wants the
/// remedies in them words those first.
[[nodiscard]] std::string resultLine(const JobStatus& status);

[[nodiscard]] std::string queueToText(std::span<const JobStatus> jobs);

/// Jobs that were running wait again, and keep the files that they had completed. Ids are 0.
/// Throws InputError, which names `file`.
[[nodiscard]] std::vector<JobStatus> readQueue(const std::filesystem::path& file);

} // namespace apr
