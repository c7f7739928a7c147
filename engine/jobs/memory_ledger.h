#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>

namespace apr {

[[nodiscard]] constexpr std::size_t minusOrZero(std::size_t whole, std::size_t part) {
    return whole > part ? whole - part : 0;
}

/// A number of bytes that count as taken while it lives. Any thread may end it, but before its ledger ends.
using Reservation = std::shared_ptr<const std::size_t>;

/// The one account of the process's memory: its limit, and who has been promised how much of it.
/// For one thread at a time.
class MemoryLedger {
public:
    /// For the whole process. Without one, the limit is 60% of the memory that is free. Neither goes beyond
    /// what Slurm has granted.
    void setLimit(std::optional<std::size_t> bytes);
    /// Looks at what the process holds and what is free. It does nothing while jobs hold memory.
    void measure();
    /// For memory that the process has taken for good since then.
    void addToBaseline(std::size_t bytes) { m_baselineBytes += bytes; }

    /// What the process and the previews take.
    [[nodiscard]] std::size_t besideJobs() const { return m_baselineBytes + m_previewBytes; }
    /// What all jobs together may take, and what is left of that.
    [[nodiscard]] std::size_t forJobs() const { return minusOrZero(limit(), besideJobs()); }
    [[nodiscard]] std::size_t unreserved() const { return minusOrZero(forJobs(), m_jobBytes); }

    [[nodiscard]] Reservation reserveForJob(std::size_t bytes);
    /// Gives less than `wantedBytes` if that would leave jobs under half, or if they hold the rest.
    [[nodiscard]] Reservation reserveForPreview(std::size_t wantedBytes);

private:
    [[nodiscard]] std::size_t limit() const {
        return m_limit.value_or(m_baselineBytes + m_freeBytes / 5 * 3);
    }

    std::optional<std::size_t> m_limit;
    /// What the process holds apart from reservations, and what was free besides.
    std::size_t m_baselineBytes = 0;
    std::size_t m_freeBytes = 0;
    std::atomic<std::size_t> m_jobBytes = 0;
    std::atomic<std::size_t> m_previewBytes = 0;
};

} // namespace apr
