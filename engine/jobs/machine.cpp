#include "engine/jobs/machine.h"

#include "engine/base/platform/system_memory.h"
#include "engine/compute/cpu/cpu_backend.h"

#include <tbb/info.h>

#include <numeric>

namespace apr {
namespace {

/// From file to file, with all cores of a server busy. With a card, reading and compressing are the limit.
constexpr double cpuVoxelsPerSecondPerThread = 100e6;
constexpr double cardVoxelsPerSecondPerThread = 400e6;
constexpr double mostCardVoxelsPerSecond = 10e9;
/// Once per process; and per time point, for launches and waits.
constexpr double cardStartSeconds = 0.4;
constexpr double cardLatencySeconds = 0.002;
/// The host memory of CUDA itself. `auto` starts it only if the limit leaves twice that.
constexpr std::size_t cardRuntimeBytes = std::size_t{300} << 20;

/// What converting, compressing and verifying a large stack take at full speed.
constexpr std::size_t cardBytesPerWorker = std::size_t{8} << 30;
constexpr int mostWorkersPerCard = 5;

/// Stacks up to this size go faster side by side, a thread each, than one after another on all threads.
constexpr std::uint64_t smallStackVoxels = std::uint64_t{32} << 20;
/// From this many threads, a second large stack fills the gaps that the first one leaves.
constexpr int threadsForTwoLargeStacks = 8;
/// The noise is estimated from this many time points, whose chunks are worth keeping for the conversion.
constexpr std::size_t sampledTimePoints = 3;

/// Negative if the CPU is faster. Starting the card is not counted.
double secondsSavedOnCard(const Demand& demand, int threads) {
    const auto voxels = static_cast<double>(demand.voxelsPerTimePoint);
    const double onCpu = voxels / (threads * cpuVoxelsPerSecondPerThread);
    const double onCard = cardLatencySeconds +
                          voxels / std::min(threads * cardVoxelsPerSecondPerThread, mostCardVoxelsPerSecond);
    return (onCpu - onCard) * static_cast<double>(demand.timePoints);
}

} // namespace

Machine::Machine(Gpus gpus, const ResourceLimits& limits)
    : m_threads(limits.threads.value_or(tbb::info::default_concurrency())),
      m_gpus(std::move(gpus)),
      m_chosenDevices(limits.devices) {
    m_ledger.setLimit(limits.memoryBytes);
    // Holes in the heap can add up to tens of megabytes.
    constexpr std::size_t tightBytes = std::size_t{1} << 30;
    if (limits.memoryBytes.value_or(SIZE_MAX) <= tightBytes) {
        returnFreedBlocks();
    } else {
        keepFreedHeap();
    }
}

/// A job that alone does not repay the start stays on the CPU, while the cards start for the jobs behind it.
bool Machine::wantsCard(const Demand& demand, std::size_t readyTasks) {
    if (demand.choice == BackendChoice::Cpu) {
        return false;
    }
    const bool insists = demand.choice == BackendChoice::Cuda;
    const double saved = secondsSavedOnCard(demand, m_threads);
    if (m_cardState == CardState::Started) {
        return insists || saved > 0;
    }
    const bool fits = m_ledger.forJobs() >= demand.memory.leastWork + 2 * cardRuntimeBytes;
    const bool worthWaiting = insists || (fits && saved > cardStartSeconds);
    const bool worthStarting = fits && saved * static_cast<double>(readyTasks) > 2 * cardStartSeconds;
    if (m_cardState == CardState::Cold && (worthWaiting || worthStarting)) {
        m_cardState = CardState::Requested;
    }
    return worthWaiting;
}

std::optional<Lease> Machine::tryLease(const Demand& demand, std::size_t readyTasks,
                                       const Reservation& cache) {
    m_ledger.measure();
    const bool cardWanted = wantsCard(demand, readyTasks);
    if (cardWanted && m_cardState != CardState::Started) {
        return std::nullopt;
    }
    Lease lease;
    lease.cache = cache;
    int room = demand.voxelsPerTimePoint <= smallStackVoxels ? m_threads
               : m_threads >= threadsForTwoLargeStacks       ? 2
                                                             : 1;
    if (cardWanted && !m_lostCardsProblem.empty()) {
        lease.cardProblem = m_lostCardsProblem;
    } else if (cardWanted && !m_cards.devices.empty()) {
        const auto leastBusy = std::ranges::min_element(m_tasksOnCard);
        if (*leastBusy >= m_workersPerCard) {
            return std::nullopt;
        }
        lease.card = static_cast<int>(leastBusy - m_tasksOnCard.begin());
        lease.sharesCard = m_workersPerCard > 1;
        lease.passTurns = &m_passTurns;
        room = m_workersPerCard * static_cast<int>(m_cards.devices.size());
    } else if (cardWanted && (demand.choice == BackendChoice::Cuda || !m_cards.absent)) {
        lease.cardProblem = m_cards.problem;
    }
    if (!divide(lease, demand, readyTasks, room)) {
        return std::nullopt;
    }
    count(lease, 1);
    return lease;
}

bool Machine::divide(Lease& lease, const Demand& demand, std::size_t readyTasks, int room) {
    const MemoryNeeds& needs = demand.memory;
    const bool onCard = lease.card != Lease::cpu;
    const bool prepares = !lease.cache;
    // Small stacks divide the threads. Large ones all use all of them, so that none is left idle.
    const auto threadsOfOneIn = [&](int tasks) {
        return !onCard && room == m_threads ? m_threads / tasks : m_threads;
    };

    // The outputs of one job share its cache, and any other task brings its own.
    const std::size_t sharedCache = !prepares && demand.outputs > 1 ? *lease.cache : 0;
    const std::size_t ownCache = prepares ? needs.leastCache : *lease.cache - sharedCache;
    const std::size_t budget = minusOrZero(m_ledger.forJobs(), sharedCache);
    const std::size_t mostWork = needs.mostWork(onCard) + (prepares ? needs.mostThresholds : 0);
    const std::size_t fixed =
        needs.overhead(threadsOfOneIn(room), onCard) + (sharedCache > 0 ? 0 : needs.leastCache);
    const std::size_t fullSpeed =
        std::min(fixed + mostWork, std::max(comfortableBytes, 2 * (fixed + needs.leastWork)));
    const int atOnce = static_cast<int>(
        std::clamp<std::size_t>(budget / fullSpeed, 1, std::min<std::size_t>(room, m_leases + readyTasks)));
    lease.threads = threadsOfOneIn(atOnce);
    lease.cpuShare = onCard ? 0 : m_threads / atOnce;

    std::size_t obtainable = m_ledger.unreserved();
    for (const Lease& idle : m_idle) {
        obtainable += *idle.memory;
    }
    const std::size_t overhead = needs.overhead(lease.threads, onCard);
    std::size_t work = minusOrZero(budget / atOnce, ownCache + overhead);
    std::size_t newCache = 0;
    if (prepares) {
        // Decoded chunks get half of what the pass leaves for finished particles, if they have a use for it.
        const std::size_t useful = needs.cachePerTimePoint *
                                   std::max(sampledTimePoints, std::min<std::size_t>(demand.outputs, room));
        const std::size_t lent =
            useful > defaultCacheBytes
                ? std::min(useful, minusOrZero(work, std::max(needs.pass(onCard), needs.leastWork)) / 2)
                : 0;
        newCache = needs.leastCache + lent;
        work -= lent;
    }
    work = std::min(work, mostWork);
    if (m_leases > 0 &&
        (m_cpuThreadsLeased + lease.cpuShare > m_threads || newCache + overhead + work > obtainable)) {
        return false;
    }
    work = std::min(work, minusOrZero(obtainable, newCache + overhead));
    // A job that has begun does not fail because the limit was lowered or a preview came.
    lease.workBytes = prepares ? work : std::max(work, needs.leastWork);
    lease.otherBytes = m_ledger.besideJobs() + needs.leastCache + needs.overhead(m_threads, onCard);
    reuseIdleBackend(lease, overhead + lease.workBytes, newCache);
    lease.memory = m_ledger.reserveForJob(overhead + lease.workBytes);
    lease.cache = prepares ? m_ledger.reserveForJob(newCache) : lease.cache;
    return true;
}

void Machine::reuseIdleBackend(Lease& lease, std::size_t bytes, std::size_t newCacheBytes) {
    const bool onCard = lease.card != Lease::cpu;
    // On the CPU, its buffers may be as large as its last reservation.
    const auto found = std::ranges::find_if(m_idle, [&](const Lease& idle) {
        return idle.card == lease.card && (onCard || *idle.memory <= bytes);
    });
    if (found != m_idle.end()) {
        lease.backend = std::move(found->backend);
        m_idle.erase(found);
    }
    for (Lease& idle : m_idle) {
        const bool inTheWay = idle.card == lease.card && (onCard ? !lease.sharesCard : *idle.memory > bytes);
        if (inTheWay || (*idle.memory > 0 && m_ledger.unreserved() < bytes + newCacheBytes)) {
            lease.evicted.push_back(std::move(idle.backend));
            idle.memory.reset();
        }
    }
    std::erase_if(m_idle, [](const Lease& idle) { return !idle.backend; });
}

void Machine::equip(Lease& lease) const {
    lease.evicted.clear();
    if (!lease.cardProblem.empty()) {
        throw DeviceError(lease.cardProblem, Remedy::UseCpu);
    }
    if (!lease.backend) {
        lease.backend =
            lease.card == Lease::cpu ? makeCpuBackend() : m_gpus.open(m_cards.devices[lease.card]);
    }
}

void Machine::count(const Lease& lease, int change) {
    m_leases += change;
    m_cpuThreadsLeased += change * lease.cpuShare;
    if (lease.card != Lease::cpu) {
        m_tasksOnCard[lease.card] += change;
    }
}

void Machine::giveBack(Lease lease) {
    count(lease, -1);
    if (lease.backend) {
        lease.backend->allowIdleHostBytes(0);
        lease.cache.reset();
        m_idle.push_back(std::move(lease));
    }
}

bool Machine::takeCardRequest() {
    if (m_cardState != CardState::Requested) {
        return false;
    }
    m_cardState = CardState::Starting;
    return true;
}

StartedCards Machine::startCards() const {
    if (!m_gpus.count) {
        return {{}, {}, "no usable CUDA card", true};
    }
    StartedCards started;
    std::vector<int> wanted = m_chosenDevices;
    if (wanted.empty()) {
        const int cards = m_gpus.count();
        started.absent = cards == 0;
        // With no card, opening the first one gives the reason.
        wanted.resize(std::max(cards, 1));
        std::iota(wanted.begin(), wanted.end(), 0);
    }
    std::size_t leastBytes = SIZE_MAX;
    for (const int device : wanted) {
        try {
            std::unique_ptr<Backend> card = m_gpus.open(device);
            leastBytes = std::min(leastBytes, card->limits().deviceBytes);
            started.backends.push_back(std::move(card));
            started.devices.push_back(device);
        } catch (const std::exception& error) {
            started.problem = error.what();
            if (!m_chosenDevices.empty()) {
                return {{}, {}, started.problem, false};
            }
        }
    }
    started.workersEach = static_cast<int>(
        std::clamp<std::size_t>(leastBytes / cardBytesPerWorker, workersPerCard, mostWorkersPerCard));
    return started;
}

void Machine::addCards(StartedCards started) {
    m_cardState = CardState::Started;
    m_cards = std::move(started);
    m_workersPerCard = m_cards.workersEach;
    m_tasksOnCard.assign(m_cards.devices.size(), 0);
    m_passTurns.release(std::ssize(m_cards.devices));
    for (int card = 0; card < std::ssize(m_cards.backends); ++card) {
        Lease& idle = m_idle.emplace_back();
        idle.backend = std::move(m_cards.backends[card]);
        idle.card = card;
        idle.memory = m_ledger.reserveForJob(0);
        m_ledger.addToBaseline(cardRuntimeBytes);
    }
}

} // namespace apr
