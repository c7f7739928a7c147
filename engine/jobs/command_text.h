#pragma once

#include "engine/jobs/job.h"
#include "engine/jobs/resource_limits.h"

#include <span>

namespace apr {

/// `word` as a POSIX shell reads it back, whatever it holds, in valid UTF-8.
[[nodiscard]] std::string shellQuoted(std::string_view word);

/// The `apr convert` command that does `job` from any folder, for a POSIX shell. `program` is not quoted.
[[nodiscard]] std::string commandLineOf(const Job& job, const ResourceLimits& limits = {},
                                        std::string_view program = "apr");

struct SlurmOptions {
    /// The apr program, where the cluster's nodes find it.
    std::filesystem::path program = "apr";
    /// For sbatch, which splits them itself, such as "--partition=gpu --time=2:00:00".
    std::string sbatchOptions;
    ResourceLimits limits;
};

/// A script for sbatch: a job array whose tasks divide the output files, however many tasks there are. It
/// opens each source to count its outputs. Tasks skip complete ones, so that running it again redoes only
/// what is missing. Throws SettingsError.
[[nodiscard]] std::string slurmScript(std::span<const Job> jobs, const SlurmOptions& options);

} // namespace apr
