#pragma once

#include "app/cli/advice.h"
#include "app/cli/job_options.h"
#include "engine/api/apr_studio.h"

namespace apr::cli {

/// What `apr convert`, or convert() in Python, is asked to do. It prints nothing.
struct ConvertRequest {
    std::vector<std::filesystem::path> inputs;
    /// Takes the place of `inputs`.
    std::optional<ArrayView> array;
    std::filesystem::path output;
    BatchNaming naming;
    bool recursive = false;
    bool overwrite = false;
    bool keepOtherData = false;
    bool skipExisting = false;
    Share share;
    std::filesystem::path csv;
    bool slurm = false;
    std::string sbatchOptions;
    JobOptions shared;

    /// Its options, which point into this object.
    void addTo(Command& command);

    /// Throws SettingsError for options that do not go together, InputError or Cancelled.
    [[nodiscard]] std::vector<Job> planJobs(const std::stop_token& stop) const;
    /// Converts them as convertBatch() does, and writes the summary.
    void runHere(std::span<const Job> jobs, const std::stop_token& stop, const BatchObserver& observe) const;
    /// The tasks run `program`, which is the command line.
    void submitToSlurm(std::span<const Job> jobs, const std::filesystem::path& program) const;
};

} // namespace apr::cli
