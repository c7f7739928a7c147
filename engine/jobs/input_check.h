#pragma once

#include "engine/jobs/opened_job.h"

#include <chrono>
#include <mutex>

namespace apr {

/// Notices a source that changes while a job reads it. Any thread may use it.
class InputCheck {
public:
    InputCheck(const OpenedJob& opened, std::size_t outputs) : m_opened(opened), m_outputsLeft(outputs) {}

    /// Call it for each output once its voxels are read. Throws InputError. A source may have millions of
    /// files, so before the last output this gets a twentieth of the time at most.
    void beforeCommit();

private:
    const OpenedJob& m_opened;
    std::mutex m_mutex;
    std::size_t m_outputsLeft;
    std::chrono::steady_clock::time_point m_nextCheck;
};

} // namespace apr
