#include "app/cli/job_report.h"

#include "engine/jobs/job_json.h"

#include <fmt/ranges.h>

namespace apr::cli {
namespace {

std::string bytesText(double bytes) {
    constexpr std::array units{"B", "kB", "MB", "GB", "TB"};
    std::size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) {
        bytes /= 1000;
    }
    return fmt::format("{:.3g} {}", bytes, units.at(unit));
}

std::string outputsText(const std::vector<std::filesystem::path>& outputs) {
    return outputs.front().string() +
           (outputs.size() > 1 ? fmt::format(" and {} more", outputs.size() - 1) : "");
}

std::string verifiedText(const JobOutcome& outcome) {
    return outcome.verdict.empty() ? "" : ", verified: " + verdictText(outcome.verdict);
}

std::string doneText(const JobOutcome& outcome) {
    const std::string text = fmt::format(
        "{}: {} particles, {:.1f} voxels per particle, {} from {}, {:.2f} s on {}",
        outputsText(outcome.outputs), fmt::group_digits(outcome.particles), outcome.voxelsPerParticle(),
        bytesText(outcome.fileBytes), bytesText(outcome.sourceBytes), outcome.seconds, outcome.backendText());
    return text + verifiedText(outcome);
}

} // namespace

std::size_t JobReport::finishedJobs() const {
    std::size_t jobs = 0;
    for (const auto& [state, count] : m_counts) {
        jobs += count;
    }
    return jobs;
}

void JobReport::showProgress(std::span<const JobStatus> running) {
    if (running.empty()) {
        m_bar.clear();
        return;
    }
    const JobProgress& progress = running.front().progress;
    double share = progress.share;
    std::string label;
    if (m_expectedJobs > 1) {
        share = static_cast<double>(finishedJobs());
        for (const JobStatus& status : running) {
            share += status.progress.share;
        }
        share /= static_cast<double>(m_expectedJobs);
        label = fmt::format("{}/{} ", finishedJobs() + 1, m_expectedJobs);
    }
    label += fmt::format("{}: {}", sourceName(running.front().job->input), stageName(progress.stage));
    if (progress.secondsLeft) {
        const auto seconds = std::lround(*progress.secondsLeft);
        label += fmt::format(", {:.0f} Mvoxel/s, {}:{:02} left", progress.voxelsPerSecond / 1e6, seconds / 60,
                             seconds % 60);
    }
    m_bar.show(share, label);
}

void JobReport::note(std::string_view text) {
    m_bar.clear();
    printNote(text);
}

void JobReport::add(const JobStatus& finished) {
    const JobOutcome& outcome = finished.outcome;
    ++m_counts[finished.state];
    if (outcome.wrongSettings) {
        m_wrongSettings.push_back(finished.job->input);
    }
    m_bar.clear();
    for (const Message& text : outcome.notes) {
        note(fmt::format("note: {}: {}", finished.job->input.string(), withAdvice(text)));
    }
    if (finished.state == JobState::Failed) {
        printError(withAdvice(outcome.error));
    }
    if (m_json) {
        printResult(resultLine(withAdvice(finished)));
    } else if (finished.state == JobState::Done) {
        printResult(doneText(outcome));
    } else if (finished.state == JobState::Skipped && !outcome.outputs.empty()) {
        printResult(outputsText(outcome.outputs) +
                    ": skipped, already made from this source with these settings" + verifiedText(outcome));
    }
}

void JobReport::withdrawFailure() {
    if (--m_counts[JobState::Failed] == 0) {
        m_counts.erase(JobState::Failed);
    }
}

ExitStatus JobReport::finish() {
    std::vector<std::string> counts;
    for (const auto& [state, count] : m_counts) {
        counts.push_back(fmt::format("{} {}", count, stateName(state)));
    }
    if (finishedJobs() > 1 || m_counts.contains(JobState::Cancelled)) {
        note(fmt::format("{}", fmt::join(counts, ", ")));
    }
    // In a batch, it is the failure of one stack among others.
    if (!m_wrongSettings.empty() &&
        std::cmp_equal(std::ranges::count(m_wrongSettings, m_wrongSettings.front()), m_expectedJobs)) {
        return ExitStatus::WrongUsage;
    }
    const bool allThere = !m_counts.contains(JobState::Failed) && !m_counts.contains(JobState::Cancelled);
    return allThere ? ExitStatus::Done : ExitStatus::Failed;
}

} // namespace apr::cli
