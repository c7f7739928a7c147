#pragma once

#include "engine/compute/pipeline/backend.h"
#include "engine/jobs/cost_model.h"
#include "engine/jobs/resource_limits.h"
#include "engine/jobs/run_job.h"

namespace apr {

/// What placing a job depends on.
struct Demand {
    BackendChoice choice = BackendChoice::Auto;
    /// Of all channels.
    std::uint64_t voxelsPerTimePoint = 0;
    std::size_t timePoints = 1;
    std::size_t leastBytes = 0;
    /// What a thread decodes at once; 0 if the source is read in place.
    std::size_t chunkBytes = 0;
};

[[nodiscard]] Demand demandOf(const OpenedJob& opened);

/// A running job's part of the machine.
struct Lease {
    static constexpr int cpu = -1;

    /// Has no backend if a new one must be opened.
    Workplace workplace;
    /// `cpu`, or a position in the list of cards.
    int card = cpu;
    int device = 0;
    /// Other workers may hold some of the card's memory.
    bool sharesCard = false;
    /// The size of its arena, and the threads that it takes from other jobs on the CPU.
    int threads = 1;
    int cpuShare = 0;
    std::size_t heldBytes = 0;
    /// Why a job that wanted a card has none.
    std::string gpuProblem;
    /// Idle backends that had to make room, to be destroyed before the job starts.
    std::vector<std::unique_ptr<Backend>> evicted;
};

struct StartedGpus {
    std::vector<int> devices;
    /// One for each device.
    std::vector<std::unique_ptr<Backend>> backends;
    /// Why there are none.
    std::string problem;
    /// The machine has no card, which an `auto` job need not mention.
    bool absent = false;
};

/// Starts the driver and opens `devices`, or every card that works. Slow; never throws.
[[nodiscard]] StartedGpus startGpus(const Gpus& gpus, const std::vector<int>& devices);

/// Gives `lease` its backend. Slow. Without the card it wanted, an `auto` job gets the CPU and a note, and
/// any other a DeviceError.
void openBackend(Lease& lease, const Gpus& gpus, BackendChoice choice, JobOutcome& outcome);

/// Shares cores, cards and memory among jobs, and keeps backends with their buffers between them.
/// It does nothing slow, so that its owner can call it under a lock.
class BackendPool {
public:
    explicit BackendPool(const ResourceLimits& limits);

    /// Empty if the job has to wait for a running one, or for the cards to start.
    /// `waitingJobs` counts this one too.
    [[nodiscard]] std::optional<Lease> tryLease(const Demand& demand, std::size_t waitingJobs);
    void giveBack(Lease lease);

    /// True once, after tryLease() has found the cards worth starting. The caller then calls addGpus().
    [[nodiscard]] bool takeGpuRequest();
    void addGpus(StartedGpus started);

    /// From now on each card serves one job at a time, which then has all its memory.
    void stopSharingCards() { m_workersPerCard = 1; }

    [[nodiscard]] bool hasIdleBackends() const { return !m_idle.empty(); }
    [[nodiscard]] std::vector<std::unique_ptr<Backend>> takeIdleBackends();

    void setMemoryLimit(std::optional<std::size_t> bytes) { m_memoryLimit = bytes; }
    [[nodiscard]] int threads() const { return m_threads; }

private:
    enum class GpuState : std::uint8_t { Cold, Requested, Starting, Started };
    struct Idle {
        int card;
        std::unique_ptr<Backend> backend;
        std::size_t heldBytes;
    };

    void measureMemory();
    [[nodiscard]] std::size_t budget() const;
    [[nodiscard]] bool wantsGpu(const Demand& demand, std::size_t waitingJobs);
    [[nodiscard]] bool reserveMemory(Lease& lease, const Demand& demand, int jobsAtOnce);
    void reuseIdleBackend(Lease& lease);
    void count(const Lease& lease, int change);

    int m_threads;
    std::optional<std::size_t> m_memoryLimit;
    std::size_t m_defaultLimit = 0;
    /// What the process holds apart from jobs and backends.
    std::size_t m_baselineBytes = 0;
    std::size_t m_leasedBytes = 0;
    int m_leases = 0;
    int m_cpuThreadsLeased = 0;
    std::vector<Idle> m_idle;

    GpuState m_gpuState = GpuState::Cold;
    StartedGpus m_gpus;
    int m_workersPerCard = cost::workersPerCard;
    std::vector<int> m_jobsOnCard;
};

} // namespace apr
