#pragma once

#include "engine/jobs/lanes.h"
#include "engine/jobs/opened_job.h"
#include "engine/jobs/workplace.h"

namespace apr {

/// How a job divides the memory of its workplace.
struct MemoryShares {
    /// For the source's decoded chunks.
    std::size_t cacheBytes = defaultCacheBytes;
    /// For the passes that come before the lanes.
    std::size_t thresholdBytes = 0;
    /// Time points share the machine as the stacks of a batch do, as far as each can still run at full speed.
    Lanes lanes;
    /// For each lane.
    std::size_t convertBytes = 0;
    std::size_t verifyBytes = 0;
};

/// For the calling thread's oneTBB arena. Throws a MemoryError that names the least limit that will do, or a
/// DeviceError.
[[nodiscard]] MemoryShares shareMemory(const OpenedJob& opened, const Workplace& workplace,
                                       std::size_t outputs);

/// The backend keeps its buffers while a file is verified, so verification has a part of its own.
[[nodiscard]] std::size_t verifyBytesOf(std::size_t memoryBytes);

/// The smallest Workplace::memoryBytes with which `backend` can do the job.
[[nodiscard]] std::size_t leastMemoryBytes(const Backend& backend, const OpenedJob& opened);

} // namespace apr
