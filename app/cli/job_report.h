#pragma once

#include "app/cli/command.h"
#include "app/cli/terminal.h"
#include "engine/jobs/job_status.h"

namespace apr::cli {

/// Prints what becomes of a queue's jobs, and counts them.
class JobReport {
public:
    /// `expectedJobs` is 0 if it is not known.
    JobReport(bool json, std::size_t expectedJobs) : m_json(json), m_expectedJobs(expectedJobs) {}

    void showProgress(std::span<const JobStatus> running);
    void add(const JobStatus& finished);
    /// For a job that was added as failed and has been run again.
    void withdrawFailure();
    void note(std::string_view text);
    /// Sums up a batch.
    [[nodiscard]] ExitStatus finish();

private:
    [[nodiscard]] std::size_t finishedJobs() const;

    bool m_json;
    std::size_t m_expectedJobs;
    std::map<JobState, std::size_t> m_counts;
    /// The input of each job that failed for its settings.
    std::vector<std::filesystem::path> m_wrongSettings;
    ProgressBar m_bar;
};

} // namespace apr::cli
