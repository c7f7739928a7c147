#pragma once

#include "engine/base/errors.h"
#include "engine/formats/apr/verdict.h"
#include "engine/jobs/job.h"

namespace apr {

class Backend;

enum class JobState : std::uint8_t { Waiting, Running, Done, Skipped, Failed, Cancelled };
enum class JobStage : std::uint8_t { Opening, Thresholds, Converting, Writing, Verifying };

/// In lower case.
[[nodiscard]] std::string_view stateName(JobState state);
[[nodiscard]] std::string_view stageName(JobStage stage);

[[nodiscard]] constexpr bool isFinished(JobState state) {
    return state != JobState::Waiting && state != JobState::Running;
}

struct JobProgress {
    JobStage stage = JobStage::Opening;
    /// Of the whole job, from 0 to 1.
    double share = 0.0;
    /// 0 and empty until enough of the job is done to tell.
    double voxelsPerSecond = 0.0;
    std::optional<double> secondsLeft;

    bool operator==(const JobProgress&) const = default;
};

/// What came of a job. The figures count the files that it wrote, also if it failed at a later time point.
struct JobOutcome {
    /// Why it failed, for the user.
    Message error;
    /// The failure lies in the job's settings or selection, not in a file or the machine.
    bool wrongSettings = false;
    /// "cpu" or "cuda"; empty if nothing was converted.
    std::string backend;
    /// The name of the card that was used.
    std::string card;
    /// Complete files, written or skipped.
    std::vector<std::filesystem::path> outputs;
    /// Of one channel.
    std::uint64_t voxels = 0;
    std::uint64_t particles = 0;
    /// The voxels of all channels, uncompressed.
    std::uint64_t sourceBytes = 0;
    std::uint64_t fileBytes = 0;
    /// Without waits and pauses.
    double seconds = 0.0;
    /// How often the conversion read each voxel, on average.
    double readFactor = 1.0;
    /// For each converted channel.
    std::vector<Thresholds> thresholds;
    /// If the files were verified: for each converted channel, over all of them. verdictText() words it.
    std::vector<ChannelVerdict> verdict;
    /// Sentences that the user should see.
    std::vector<Message> notes;

    void setBackend(const Backend& used);
    /// Takes in the channels of one more verified file.
    void addVerdict(std::span<const ChannelVerdict> channels);
    /// "CPU", or such as "CUDA (NVIDIA H100)".
    [[nodiscard]] std::string backendText() const;
    [[nodiscard]] double voxelsPerParticle() const;
    bool operator==(const JobOutcome&) const = default;
};

using JobId = std::uint64_t;

/// A job in a queue at one moment.
struct JobStatus {
    JobId id = 0;
    std::shared_ptr<const Job> job;
    JobState state = JobState::Waiting;
    JobProgress progress;
    /// A running job has only its backend.
    JobOutcome outcome;
};

} // namespace apr
