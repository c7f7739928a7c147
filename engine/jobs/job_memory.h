#pragma once

#include "engine/jobs/opened_job.h"

namespace apr {

/// The host memory that a job needs, as the planner tallies it and the reader, writer and verifier declare
/// it. "Least" is what the job cannot do without, and "most" is all that it has a use for.
struct MemoryNeeds {
    MemoryNeeds() = default;
    /// For the calling thread's oneTBB arena.
    explicit MemoryNeeds(const OpenedJob& opened);

    /// The source's decoded chunks, which all tasks of the job share. Both are 0 if it is read in place.
    std::size_t leastCache = 0;
    std::size_t cachePerTimePoint = 0;
    /// What a thread decodes at once.
    std::size_t chunk = 0;
    std::size_t writer = 0;

    /// The working memory of a task serves the pass and its particles first, and then verification.
    std::size_t leastWork = 0;
    std::size_t fastestPass = 0;
    std::size_t mostParticles = 0;
    std::size_t mostVerify = 0;
    /// For thresholds that need passes over the stack.
    std::size_t mostThresholds = 0;

    /// What a task's reader and writer take beside its working memory.
    [[nodiscard]] std::size_t overhead(int threads, bool onCard) const;
    /// A card keeps the planes of the pass in its own memory.
    [[nodiscard]] std::size_t pass(bool onCard) const { return onCard ? 0 : fastestPass; }
    [[nodiscard]] std::size_t mostWork(bool onCard) const {
        return pass(onCard) + mostParticles + mostVerify;
    }
};

/// Throws MemoryError unless `backend` can do the job in `workBytes`. The error names a limit at which it
/// runs at a usable speed, given that the process needs `otherBytes` besides.
void checkMemory(const Backend& backend, const OpenedJob& opened, std::size_t workBytes,
                 std::size_t otherBytes);

} // namespace apr
