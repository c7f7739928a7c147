#include "engine/jobs/input_check.h"

namespace apr {

void InputCheck::beforeCommit() {
    using Clock = std::chrono::steady_clock;
    const std::scoped_lock lock(m_mutex);
    const Clock::time_point start = Clock::now();
    if (--m_outputsLeft > 0 && start < m_nextCheck) {
        return;
    }
    if (m_opened.inputChanged()) {
        throw InputError(m_opened.job.input.string() + " changed or vanished while it was being read");
    }
    m_nextCheck = start + 20 * (Clock::now() - start);
}

} // namespace apr
