#pragma once

#include "engine/base/run_control.h"
#include "engine/jobs/job_status.h"

#include <mutex>

namespace apr {

/// Adds the stages of a job up to one share, also where they run side by side.
class WorkTally {
public:
    using Listener = std::function<void(JobStage, double)>;

    /// `listener` may be empty, and must outlive this. It pauses the job by not returning.
    explicit WorkTally(const Listener& listener) : m_listener(listener) {}

    void expect(double allWork) { m_allWork = allWork; }

    /// For a stage that the job's own thread runs, and that tells the listener itself.
    [[nodiscard]] RunControl beginStage(JobStage stage, double work, const std::stop_token& stop);
    /// For a stage on another thread, which stands still for as long as a call of publish() does.
    [[nodiscard]] RunControl beginSideStage(JobStage stage, double work, const std::stop_token& stop);

    /// Tells the listener what the side stages have done.
    void publish();

private:
    /// The function takes the share of the stage that is done.
    [[nodiscard]] std::function<void(double)> counterFor(JobStage stage, double work);
    void tellListener();

    const Listener& m_listener;
    double m_allWork = 1;
    std::mutex m_publishing;
    std::mutex m_counting;
    JobStage m_stage = JobStage::Opening;
    double m_workDone = 0;
};

} // namespace apr
