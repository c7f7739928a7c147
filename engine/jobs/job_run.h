#pragma once

#include "engine/formats/apr/apr_record.h"
#include "engine/formats/apr/metadata_shares.h"
#include "engine/jobs/job_status.h"
#include "engine/jobs/machine.h"
#include "engine/tuning/thresholds/thresholds.h"

#include <chrono>
#include <mutex>

namespace apr {

struct AprSkeleton;

struct JobControl {
    std::stop_token stop;
    /// Gets the finished share of the whole job. May be empty.
    std::function<void(JobStage, double)> onProgress;
};

/// The work of one job, as tasks: a preparation, and then one for each output file, which may run side by
/// side. A task runs on the calling thread's oneTBB arena and throws Cancelled or an Error. After a failure
/// of the card it may be run again.
class JobRun {
public:
    /// Opens the job, which reads no voxels and writes nothing. Throws an Error if it cannot be done.
    explicit JobRun(const Job& job);

    [[nodiscard]] const OpenedJob& opened() const { return m_opened; }
    [[nodiscard]] Demand demand() const;

    /// Finds which outputs are missing, and their thresholds. Returns their number.
    std::size_t prepare(const Lease& lease, const JobControl& control);
    /// Writes one of the missing outputs, complete or not at all.
    void write(std::size_t index, const Lease& lease, const JobControl& control);

    /// What was finished, once no task runs. `complete` adds the notes on the job as a whole.
    [[nodiscard]] JobOutcome takeOutcome(bool complete);

private:
    void findMissingOutputs(const Lease& lease, const JobControl& control);
    [[nodiscard]] RunControl beginStage(JobStage stage, double work, const JobControl& control);
    [[nodiscard]] std::size_t bytesKeptForVerifying(const Lease& lease) const;
    [[nodiscard]] std::size_t makeRoomToVerify(const Lease& lease) const;
    [[nodiscard]] AprRecord recordOf(const OutputFile& output) const;
    void checkInputBeforeCommit();

    OpenedJob m_opened;
    MemoryNeeds m_needs;
    std::optional<std::vector<OutputFile>> m_missing;
    SeriesThresholds m_thresholds;
    /// What every output keeps of how it was made.
    AprRecord m_record;
    MetadataShares m_metadata;
    std::shared_ptr<AprSkeleton> m_skeleton;
    double m_allWork = 1;
    std::atomic<double> m_workDone = 0;

    /// Guards the rest while outputs are written.
    std::mutex m_mutex;
    JobOutcome m_outcome;
    std::vector<std::filesystem::path> m_flatOutputs;
    std::size_t m_outputsRead = 0;
    std::chrono::steady_clock::time_point m_nextInputCheck;
};

} // namespace apr
