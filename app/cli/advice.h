#pragma once

#include "engine/jobs/job_status.h"

#include <optional>
#include <string>
#include <string_view>

namespace apr::cli {

/// Writes an option, such as "--memory", as its user would. A flag has no value, and an empty one is the
/// user's to choose.
using OptionSpelling = std::string (*)(std::string_view option, const std::optional<std::string>& value);

[[nodiscard]] std::string asShellWords(std::string_view option, const std::optional<std::string>& value);

/// The message's file and cause, and a sentence with the option that its remedy stands for.
[[nodiscard]] std::string withAdvice(const Message& message, OptionSpelling spell = asShellWords);
/// The same job with the advice written into its error and notes, for JSON and CSV.
[[nodiscard]] JobStatus withAdvice(JobStatus status, OptionSpelling spell = asShellWords);

} // namespace apr::cli
