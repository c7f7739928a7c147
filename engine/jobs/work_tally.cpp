#include "engine/jobs/work_tally.h"

#include <thread>
#include <utility>

namespace apr {

std::function<void(double)> WorkTally::counterFor(JobStage stage, double work) {
    return [this, stage, work, counted = std::make_shared<double>(0)](double share) {
        const std::scoped_lock lock(m_counting);
        m_workDone += (share - std::exchange(*counted, share)) * work;
        m_stage = stage;
    };
}

void WorkTally::tellListener() {
    std::unique_lock lock(m_counting);
    const JobStage stage = m_stage;
    const double share = std::min(1.0, m_workDone / m_allWork);
    lock.unlock();
    if (m_listener) {
        m_listener(stage, share);
    }
}

RunControl WorkTally::beginStage(JobStage stage, double work, const std::stop_token& stop) {
    RunControl control{stop, [this, count = counterFor(stage, work)](double share) {
                           count(share);
                           tellListener();
                       }};
    control.advance(0);
    return control;
}

RunControl WorkTally::beginSideStage(JobStage stage, double work, const std::stop_token& stop) {
    RunControl control{
        stop, [this, count = counterFor(stage, work), owner = std::this_thread::get_id()](double share) {
            count(share);
            // oneTBB's threads never wait, as a preview needs them.
            if (std::this_thread::get_id() == owner) {
                const std::scoped_lock whilePaused(m_publishing);
            }
        }};
    control.advance(0);
    return control;
}

void WorkTally::publish() {
    const std::scoped_lock lock(m_publishing);
    tellListener();
}

} // namespace apr
