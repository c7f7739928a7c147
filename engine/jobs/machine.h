#pragma once

#include "engine/compute/pipeline/backend.h"
#include "engine/jobs/job_memory.h"
#include "engine/jobs/memory_ledger.h"
#include "engine/jobs/resource_limits.h"

#include <semaphore>
#include <utility>

namespace apr {

/// So that some stacks are read on all cores while others wait for the card or are written. A card with much
/// memory gets more.
inline constexpr int workersPerCard = 3;
/// A task waits for this much rather than being cut into bands beside another.
inline constexpr std::size_t comfortableBytes = std::size_t{2} << 30;

/// What placing the tasks of a job depends on.
struct Demand {
    BackendChoice choice = BackendChoice::Auto;
    /// Of all channels.
    std::uint64_t voxelsPerTimePoint = 0;
    std::size_t timePoints = 1;
    std::size_t outputs = 1;
    MemoryNeeds memory;
};

/// One task's part of the machine.
struct Lease {
    static constexpr int cpu = -1;

    /// Null until Machine::equip() if no idle one was at hand.
    std::unique_ptr<Backend> backend;
    /// `cpu`, or a position in the list of cards.
    int card = cpu;
    /// Other workers may hold some of the card's memory.
    bool sharesCard = false;
    /// The size of its arena, and the threads that it takes from other tasks on the CPU.
    int threads = 1;
    int cpuShare = 0;
    Reservation memory;
    /// The part of `memory` that is left for the pass, its particles and verification.
    std::size_t workBytes = 0;
    /// What the process needs besides, so that a refusal can name a limit that works.
    std::size_t otherBytes = 0;
    /// For the source's decoded chunks. The job keeps it for all its tasks.
    Reservation cache;
    /// Taken while a large stack is read onto a card. Null on the CPU.
    std::counting_semaphore<>* passTurns = nullptr;
    /// Why a task that wanted a card has none.
    std::string cardProblem;
    /// Idle backends that had to make room, to be destroyed before the task starts.
    std::vector<std::unique_ptr<Backend>> evicted;
};

struct StartedCards {
    std::vector<int> devices;
    /// One for each device.
    std::vector<std::unique_ptr<Backend>> backends;
    /// Why there are none.
    std::string problem;
    /// The machine has no card, which an `auto` job need not mention.
    bool absent = false;
    int workersEach = workersPerCard;
};

/// Shares cores, cards and memory among tasks, and keeps backends with their buffers between them. This
/// decides speed and memory use, never a result. The two calls that are marked slow need no lock; the others
/// are for one thread at a time.
class Machine {
public:
    Machine(Gpus gpus, const ResourceLimits& limits);

    /// Empty if the task has to wait for a running one, or for the cards to start. `readyTasks` counts this
    /// one too. `cache` is that of the job's earlier lease; without one, the task is the job's preparation.
    [[nodiscard]] std::optional<Lease> tryLease(const Demand& demand, std::size_t readyTasks,
                                                const Reservation& cache = {});
    /// Slow. Gives `lease` its backend, or throws DeviceError.
    void equip(Lease& lease) const;
    void giveBack(Lease lease);

    /// True once, after tryLease() has found the cards worth starting. The caller then starts and adds them.
    [[nodiscard]] bool takeCardRequest();
    /// Slow. Starts the driver and opens the chosen cards, or every one that works. Never throws.
    [[nodiscard]] StartedCards startCards() const;
    void addCards(StartedCards started);
    /// From now on each card serves one task at a time, which then has all its memory.
    void stopSharingCards() { m_workersPerCard = 1; }

    /// From now on, tasks that want a card get this problem instead.
    void stopUsingCards(std::string problem) { m_lostCardsProblem = std::move(problem); }

    [[nodiscard]] bool hasIdleBackends() const { return !m_idle.empty(); }
    [[nodiscard]] std::vector<Lease> takeIdleBackends() { return std::exchange(m_idle, {}); }

    [[nodiscard]] MemoryLedger& ledger() { return m_ledger; }
    [[nodiscard]] int threads() const { return m_threads; }

private:
    enum class CardState : std::uint8_t { Cold, Requested, Starting, Started };

    [[nodiscard]] bool wantsCard(const Demand& demand, std::size_t readyTasks);
    /// Sets the lease's threads and memory; false if they are not free. `room` tasks of its kind may run at
    /// once.
    [[nodiscard]] bool divide(Lease& lease, const Demand& demand, std::size_t readyTasks, int room);
    void reuseIdleBackend(Lease& lease, std::size_t bytes, std::size_t newCacheBytes);
    void count(const Lease& lease, int change);

    MemoryLedger m_ledger;
    int m_threads;
    int m_leases = 0;
    int m_cpuThreadsLeased = 0;
    /// They keep their reservations, as their backends keep buffers.
    std::vector<Lease> m_idle;

    Gpus m_gpus;
    std::vector<int> m_chosenDevices;
    CardState m_cardState = CardState::Cold;
    StartedCards m_cards;
    std::string m_lostCardsProblem;
    int m_workersPerCard = workersPerCard;
    std::vector<int> m_tasksOnCard;
    /// A few passes keep all cores reading. If all ran at once, they would all be writing at once too.
    std::counting_semaphore<> m_passTurns{1};
};

} // namespace apr
