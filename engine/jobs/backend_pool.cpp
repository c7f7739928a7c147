#include "engine/jobs/backend_pool.h"

#include "engine/compute/cpu/cpu_backend.h"
#include "engine/jobs/job_memory.h"
#include "engine/jobs/system_memory.h"

#include <tbb/info.h>

#include <numeric>

namespace apr {
namespace {

std::size_t minusOrZero(std::size_t whole, std::size_t part) {
    return whole - std::min(whole, part);
}

/// Negative if the CPU is faster. Starting the card is not counted.
double secondsSavedOnGpu(const Demand& demand, int threads) {
    const auto voxels = static_cast<double>(demand.voxelsPerTimePoint);
    const double onCpu = voxels / (threads * cost::cpuVoxelsPerSecondPerThread);
    const double onGpu =
        cost::gpuLatencySeconds +
        voxels / std::min(threads * cost::gpuVoxelsPerSecondPerThread, cost::mostGpuVoxelsPerSecond);
    return (onCpu - onGpu) * static_cast<double>(demand.timePoints);
}

} // namespace

Demand demandOf(const OpenedJob& opened) {
    return {opened.job.backend, opened.voxelsPerTimePoint(), opened.times.size(),
            leastMemoryBytes(*makeCpuBackend(), opened), opened.source->decodedChunkBytes()};
}

StartedGpus startGpus(const Gpus& gpus, const std::vector<int>& devices) {
    StartedGpus started;
    if (!gpus.count) {
        return {{}, {}, "no usable CUDA card", true};
    }
    std::vector<int> wanted = devices;
    if (devices.empty()) {
        const int count = gpus.count();
        started.absent = count == 0;
        // With no card, opening the first one gives the reason.
        wanted.resize(std::max(count, 1));
        std::iota(wanted.begin(), wanted.end(), 0);
    }
    for (const int device : wanted) {
        try {
            started.backends.push_back(gpus.open(device));
            started.devices.push_back(device);
        } catch (const std::exception& error) {
            started.problem = error.what();
            if (!devices.empty()) {
                return {{}, {}, started.problem, false};
            }
        }
    }
    return started;
}

void openBackend(Lease& lease, const Gpus& gpus, BackendChoice choice, JobOutcome& outcome) {
    lease.evicted.clear();
    std::unique_ptr<Backend>& backend = lease.workplace.backend;
    if (!backend && lease.card != Lease::cpu) {
        try {
            backend = gpus.open(lease.device);
        } catch (const Error& error) {
            lease.gpuProblem = error.what();
        }
    }
    if (!lease.gpuProblem.empty()) {
        if (choice == BackendChoice::Cuda) {
            throw DeviceError(lease.gpuProblem);
        }
        outcome.notes.push_back("Used the CPU, which gives the same result: " + lease.gpuProblem);
    }
    if (!backend) {
        backend = makeCpuBackend();
    }
}

BackendPool::BackendPool(const ResourceLimits& limits)
    : m_threads(limits.threads.value_or(tbb::info::default_concurrency())),
      m_memoryLimit(limits.memoryBytes) {}

void BackendPool::measureMemory() {
    const bool buffersHeld = std::ranges::any_of(m_idle, [](const Idle& idle) { return idle.heldBytes > 0; });
    if (m_leases == 0 && !buffersHeld) {
        m_baselineBytes = residentBytes();
        const auto available = static_cast<double>(availableBytes().value_or(cost::assumedFreeBytes));
        m_defaultLimit = m_baselineBytes + static_cast<std::size_t>(cost::defaultMemoryShare * available);
    }
}

std::size_t BackendPool::budget() const {
    return minusOrZero(m_memoryLimit.value_or(m_defaultLimit), m_baselineBytes);
}

/// A job that alone does not repay the start stays on the CPU, while the cards start for the jobs behind it.
bool BackendPool::wantsGpu(const Demand& demand, std::size_t waitingJobs) {
    if (demand.choice == BackendChoice::Cpu) {
        return false;
    }
    const bool insists = demand.choice == BackendChoice::Cuda;
    const double saved = secondsSavedOnGpu(demand, m_threads);
    if (m_gpuState == GpuState::Started) {
        return insists || saved > 0;
    }
    const bool fits = budget() >= demand.leastBytes + 2 * cost::gpuRuntimeBytes;
    const bool worthWaiting = insists || (fits && saved > cost::gpuStartSeconds);
    const bool worthStarting = fits && saved * static_cast<double>(waitingJobs) > 2 * cost::gpuStartSeconds;
    if (m_gpuState == GpuState::Cold && (worthWaiting || worthStarting)) {
        m_gpuState = GpuState::Requested;
    }
    return worthWaiting;
}

bool BackendPool::reserveMemory(Lease& lease, const Demand& demand, int jobsAtOnce) {
    // Each thread may hold a chunk twice, as it is stored and decoded.
    const std::size_t cacheBytes = demand.chunkBytes > 0 ? std::max(defaultCacheBytes, demand.chunkBytes) : 0;
    // A card's pinned buffers, of which there are eight more than threads, each grow to a chunk.
    const std::size_t pinnedBytes = lease.card != Lease::cpu ? (lease.threads + 8) * demand.chunkBytes : 0;
    const std::size_t overhead = cost::bytesPerJob + cacheBytes + pinnedBytes +
                                 lease.threads * (cost::bytesPerThread + 2 * demand.chunkBytes);
    const std::size_t least = overhead + demand.leastBytes;
    const auto lanes =
        std::min<std::size_t>(demand.timePoints, std::max(lease.threads, cost::workersPerCard));
    const std::size_t most = overhead + lanes * (demand.leastBytes + cost::spareBytes +
                                                 cost::mostBytesPerVoxel * demand.voxelsPerTimePoint);
    const std::size_t share = std::max({budget() / jobsAtOnce, cost::comfortableBytes, 2 * least});
    lease.heldBytes = std::min({share, most, budget()});
    if (m_leases > 0 && m_leasedBytes + lease.heldBytes > budget()) {
        return false;
    }
    lease.workplace.memoryBytes = minusOrZero(lease.heldBytes, overhead);
    lease.workplace.otherBytes = m_baselineBytes + overhead;
    return true;
}

/// An idle backend may still hold as much as its last job was given.
void BackendPool::reuseIdleBackend(Lease& lease) {
    const auto found = std::ranges::find_if(m_idle, [&](const Idle& idle) {
        return idle.card == lease.card && m_leasedBytes + idle.heldBytes <= budget();
    });
    if (found != m_idle.end()) {
        lease.workplace.backend = std::move(found->backend);
        lease.heldBytes = std::max(lease.heldBytes, found->heldBytes);
        m_idle.erase(found);
    }
    std::size_t held = m_leasedBytes + lease.heldBytes;
    for (Idle& idle : m_idle) {
        const bool crowdsCard = lease.card != Lease::cpu && idle.card == lease.card && !lease.sharesCard;
        if (crowdsCard || held + idle.heldBytes > budget()) {
            lease.evicted.push_back(std::move(idle.backend));
        } else {
            held += idle.heldBytes;
        }
    }
    std::erase_if(m_idle, [](const Idle& idle) { return !idle.backend; });
}

std::optional<Lease> BackendPool::tryLease(const Demand& demand, std::size_t waitingJobs) {
    measureMemory();
    const bool gpuWanted = wantsGpu(demand, waitingJobs);
    if (gpuWanted && m_gpuState != GpuState::Started) {
        return std::nullopt;
    }
    const bool onGpu = gpuWanted && !m_gpus.devices.empty();
    const int room = onGpu ? m_workersPerCard * static_cast<int>(m_gpus.devices.size())
                           : cost::cpuStacksAtOnce(demand.voxelsPerTimePoint, m_threads);
    const int jobsAtOnce = static_cast<int>(std::min<std::size_t>(room, m_leases + waitingJobs));
    Lease lease;
    if (onGpu) {
        const auto leastBusy = std::ranges::min_element(m_jobsOnCard);
        if (*leastBusy >= m_workersPerCard) {
            return std::nullopt;
        }
        lease.card = static_cast<int>(leastBusy - m_jobsOnCard.begin());
        lease.device = m_gpus.devices[lease.card];
        lease.sharesCard = m_workersPerCard > 1;
    } else if (gpuWanted && (demand.choice == BackendChoice::Cuda || !m_gpus.absent)) {
        lease.gpuProblem = m_gpus.problem;
    }
    // Small stacks divide the threads. Large ones all use all of them, so that none is left idle.
    lease.cpuShare = onGpu ? 0 : m_threads / jobsAtOnce;
    lease.threads = !onGpu && room == m_threads ? lease.cpuShare : m_threads;
    if (m_cpuThreadsLeased + lease.cpuShare > m_threads || !reserveMemory(lease, demand, jobsAtOnce)) {
        return std::nullopt;
    }
    reuseIdleBackend(lease);
    count(lease, 1);
    return lease;
}

void BackendPool::count(const Lease& lease, int change) {
    m_leases += change;
    m_leasedBytes += change * static_cast<std::int64_t>(lease.heldBytes);
    m_cpuThreadsLeased += change * lease.cpuShare;
    if (lease.card != Lease::cpu) {
        m_jobsOnCard[lease.card] += change;
    }
}

void BackendPool::giveBack(Lease lease) {
    count(lease, -1);
    if (std::unique_ptr<Backend>& backend = lease.workplace.backend) {
        const int card = backend->isGpu() ? lease.card : Lease::cpu;
        m_idle.push_back({card, std::move(backend), lease.heldBytes});
    }
}

bool BackendPool::takeGpuRequest() {
    if (m_gpuState != GpuState::Requested) {
        return false;
    }
    m_gpuState = GpuState::Starting;
    return true;
}

void BackendPool::addGpus(StartedGpus started) {
    m_gpuState = GpuState::Started;
    m_gpus = std::move(started);
    m_jobsOnCard.assign(m_gpus.devices.size(), 0);
    for (std::size_t card = 0; card < m_gpus.backends.size(); ++card) {
        m_idle.push_back({static_cast<int>(card), std::move(m_gpus.backends[card]), 0});
        m_baselineBytes += cost::gpuRuntimeBytes;
    }
}

std::vector<std::unique_ptr<Backend>> BackendPool::takeIdleBackends() {
    std::vector<std::unique_ptr<Backend>> backends;
    for (Idle& idle : m_idle) {
        backends.push_back(std::move(idle.backend));
    }
    m_idle.clear();
    return backends;
}

} // namespace apr
