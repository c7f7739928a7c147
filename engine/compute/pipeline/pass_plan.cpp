#include "engine/compute/pipeline/pass_plan.h"

#include "engine/base/errors.h"

#include <fmt/format.h>

#include <set>

namespace apr {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;
constexpr std::int64_t maxKeptCells = std::int64_t{1} << 22;
constexpr std::size_t smallestBatchCells = std::size_t{1} << 16;

} // namespace

std::vector<Box> PassPlan::bands() const {
    const Box whole = Box::whole(levelPlan.levels.voxels());
    std::vector<Box> boxes;
    for (const Range rows : cutAtMultiples(whole.y, bandRows)) {
        boxes.push_back({whole.z, rows, whole.x});
    }
    return boxes;
}

BackendMemory TallyingBackend::allocate(std::size_t bytes) {
    const std::size_t footprint = HostBuffer::footprint(bytes);
    m_bytes += footprint;
    return {&m_placeholder, [this, footprint](std::byte*) { m_bytes -= footprint; }};
}

Planner::Planner(const Backend& backend, Shape shape, std::size_t memoryBytes, Trial trial)
    : m_backend(backend),
      m_limits(backend.limits()),
      m_levels(shape),
      m_memoryBytes(memoryBytes),
      m_trial(std::move(trial)) {}

std::optional<PassPlan> Planner::fastest() const {
    std::optional<PassPlan> best;
    for (const int keptLevel : keptLevels()) {
        const std::optional<PassPlan> plan = widestThatFits(keptLevel);
        if (plan && (!best || plan->bands().size() < best->bands().size())) {
            best = plan;
        }
        if (best && best->bands().size() == 1) {
            break;
        }
    }
    return best;
}

PassPlan Planner::fastestOrThrow() const {
    if (const std::optional<PassPlan> plan = fastest()) {
        return *plan;
    }
    const Needs needed = least();
    if (needed.hostBytes > m_memoryBytes) {
        throw MemoryError(fmt::format("the conversion needs at least {} MiB of memory and has {} MiB",
                                      divideUp(needed.hostBytes, mebibyte), m_memoryBytes / mebibyte));
    }
    throw DeviceError(fmt::format("{} has {} MiB free, and the conversion needs at least {} MiB",
                                  m_backend.name(), m_limits.deviceBytes / mebibyte,
                                  divideUp(needed.deviceBytes, mebibyte)),
                      Remedy::UseCpu);
}

PassPlan Planner::fastestOrLeast() const {
    if (const std::optional<PassPlan> plan = fastest()) {
        return *plan;
    }
    Planner roomier = *this;
    roomier.m_memoryBytes = std::max(m_memoryBytes, leastHostBytes());
    return roomier.fastestOrThrow();
}

Planner::Needs Planner::least() const {
    Needs least{SIZE_MAX, SIZE_MAX};
    for (const int keptLevel : keptLevels()) {
        const Needs needed = needs(makePlan(keptLevel, 1, segmentLength, smallestBatchCells));
        least = {std::min(least.hostBytes, needed.hostBytes),
                 std::min(least.deviceBytes, needed.deviceBytes)};
    }
    return least;
}

/// Finest first: that has the narrowest margins and the fewest steps per slab.
std::vector<int> Planner::keptLevels() const {
    std::vector<int> candidates;
    for (int level = m_levels.finest() - 3; level >= 0; --level) {
        if (m_levels.grid(level).count() <= maxKeptCells) {
            candidates.push_back(level);
        }
    }
    return candidates.empty() ? std::vector{m_levels.finest() - 2} : candidates;
}

PassPlan Planner::makePlan(int keptLevel, int rows, int slabPlanes, std::size_t batchCells) const {
    const LevelPlan levelPlan{m_levels, keptLevel, slabPlanes};
    return {levelPlan, roundUp(rows, std::max(segmentLength, levelPlan.regionAlignment())), batchCells, 0};
}

std::optional<PassPlan> Planner::widestThatFits(int keptLevel) const {
    const Shape shape = m_levels.voxels();
    const std::int64_t planeVoxels = std::int64_t{shape.y} * shape.x;
    const auto busyPlanes = std::clamp<std::int64_t>(m_limits.slabVoxels / planeVoxels, 1, shape.z);
    const auto batchCells = std::max<std::size_t>(
        smallestBatchCells,
        std::min<std::size_t>(std::min(m_limits.slabVoxels, shape.count()) / 8, m_memoryBytes / 256));
    PassPlan plan =
        makePlan(keptLevel, static_cast<int>(std::min<std::int64_t>(shape.y, maxBandPlaneVoxels / shape.x)),
                 roundUp(static_cast<int>(busyPlanes), segmentLength), batchCells);
    const int narrowest = makePlan(keptLevel, 1, segmentLength, 0).bandRows;
    for (;;) {
        const Needs needed = needs(plan);
        if (needed.hostBytes <= m_memoryBytes && needed.deviceBytes <= m_limits.deviceBytes) {
            plan.spoolBytes = m_memoryBytes - needed.hostBytes;
            return plan;
        }
        if (int& planes = plan.levelPlan.slabPlanes; planes > segmentLength) {
            planes = roundUp(planes / 2, segmentLength);
        } else if (plan.bandRows > narrowest) {
            const int evenRows = divideUp(shape.y, divideUp(shape.y, plan.bandRows) + 1);
            plan.bandRows = std::min(roundUp(evenRows, narrowest), plan.bandRows - narrowest);
        } else if (plan.batchCells > smallestBatchCells) {
            plan.batchCells = smallestBatchCells;
        } else {
            return std::nullopt;
        }
    }
}

Planner::Needs Planner::needs(const PassPlan& plan) const {
    // A band in the middle has its halo on both sides, but of two bands the first is the larger.
    const std::vector<Box> bands = plan.bands();
    std::size_t buffers = 0;
    std::size_t hostBytes = 0;
    for (const std::size_t band : std::set{std::size_t{0}, (bands.size() - 1) / 2, bands.size() / 2}) {
        TallyingBackend tally(m_backend);
        hostBytes = m_limits.hostOverheadBytes +
                    m_trial(tally, plan, bands[band], [&] { buffers = std::max(buffers, tally.bytes()); });
    }
    return m_backend.isGpu() ? Needs{hostBytes, buffers} : Needs{hostBytes + buffers, 0};
}

} // namespace apr
