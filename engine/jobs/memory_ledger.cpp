#include "engine/jobs/memory_ledger.h"

#include "engine/base/platform/system_memory.h"

#include <algorithm>

namespace apr {
namespace {

Reservation reserve(std::atomic<std::size_t>& account, std::size_t bytes) {
    account += bytes;
    return {new std::size_t(bytes), [&account](const std::size_t* held) {
                account -= *held;
                delete held;
            }};
}

} // namespace

void MemoryLedger::setLimit(std::optional<std::size_t> bytes) {
    m_limit = bytes ? std::optional(std::min(*bytes, grantedBytes().value_or(*bytes))) : std::nullopt;
}

void MemoryLedger::measure() {
    constexpr std::size_t assumedFreeBytes = std::size_t{4} << 30;
    if (m_jobBytes > 0) {
        return;
    }
    // A preview may have filled any part of its reservation.
    const std::size_t resident = residentBytes();
    m_baselineBytes = std::clamp(m_baselineBytes, minusOrZero(resident, m_previewBytes), resident);
    m_freeBytes = std::min(availableBytes().value_or(assumedFreeBytes) + resident - m_baselineBytes,
                           minusOrZero(grantedBytes().value_or(SIZE_MAX), m_baselineBytes));
}

Reservation MemoryLedger::reserveForJob(std::size_t bytes) {
    return reserve(m_jobBytes, bytes);
}

Reservation MemoryLedger::reserveForPreview(std::size_t wantedBytes) {
    // The window cannot wait for a job to end, so it gets this much even then.
    constexpr std::size_t leastBytes = std::size_t{128} << 20;
    measure();
    // Only a limit that the user has set keeps it from memory that is free.
    const std::size_t left = m_limit ? unreserved() : minusOrZero(m_freeBytes, m_jobBytes + m_previewBytes);
    return reserve(m_previewBytes, std::max(leastBytes, std::min({wantedBytes, forJobs() / 2, left})));
}

} // namespace apr
