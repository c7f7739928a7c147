#include "engine/compute/pipeline/pass_plan.h"

#include "engine/base/errors.h"
#include "engine/compute/pipeline/pass.h"

#include <fmt/format.h>

#include <optional>

namespace apr {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;
constexpr std::int64_t maxKeptCells = std::int64_t{1} << 22;
constexpr std::size_t smallestBatchCells = std::size_t{1} << 16;

/// Adds up what a pipeline asks for, so that its stages alone say what they need.
class TallyingBackend final : public Backend {
public:
    explicit TallyingBackend(const Backend& real) : m_real(real) {}

    [[nodiscard]] std::size_t bytes() const { return m_bytes; }

    [[nodiscard]] std::string name() const override { return m_real.name(); }
    [[nodiscard]] bool isGpu() const override { return m_real.isGpu(); }
    [[nodiscard]] BackendLimits limits() const override { return m_real.limits(); }
    [[nodiscard]] std::size_t smoothingScratchBytes(const SmoothingRegion& block) const override {
        return m_real.smoothingScratchBytes(block);
    }
    [[nodiscard]] BackendMemory allocate(std::size_t bytes) override {
        m_bytes += HostBuffer::footprint(bytes);
        return {};
    }
    void releaseIdleMemory() override {}
    void load(const Volume& /*volume*/, const Box& /*box*/, const GridView<std::byte>& /*to*/) override {}
    void awaitLoads() override {}
    void run(const Step& /*step*/) override {}
    void download(const void* /*source*/, std::size_t /*rowBytes*/, std::size_t /*rows*/,
                  std::size_t /*strideBytes*/, void* /*host*/) override {}
    void finish() override {}

private:
    const Backend& m_real;
    std::size_t m_bytes = 0;
};

struct Needs {
    std::size_t hostBytes;
    std::size_t deviceBytes;
};

class Planner {
public:
    Planner(const Backend& backend, const Conversion& conversion)
        : m_backend(backend),
          m_conversion(conversion),
          m_limits(backend.limits()),
          m_levels(conversion.channels.front().volume->shape()) {}

    [[nodiscard]] PassPlan fastest() const {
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
        if (!best) {
            const Needs needed = least();
            if (needed.hostBytes > m_conversion.memoryBytes) {
                throw MemoryError(fmt::format("the conversion needs at least {} MiB of memory and has {} MiB",
                                              divideUp(needed.hostBytes, mebibyte),
                                              m_conversion.memoryBytes / mebibyte));
            }
            throw DeviceError(fmt::format("{} has {} MiB free, and the conversion needs at least {} MiB",
                                          m_backend.name(), m_limits.deviceBytes / mebibyte,
                                          divideUp(needed.deviceBytes, mebibyte)));
        }
        best->spoolBytes = m_conversion.memoryBytes - needs(*best).hostBytes;
        return *best;
    }

    [[nodiscard]] Needs least() const {
        Needs least{SIZE_MAX, SIZE_MAX};
        for (const int keptLevel : keptLevels()) {
            const Needs needed = needs(makePlan(keptLevel, 1, segmentLength, smallestBatchCells));
            least = {std::min(least.hostBytes, needed.hostBytes),
                     std::min(least.deviceBytes, needed.deviceBytes)};
        }
        return least;
    }

private:
    /// Finest first: that has the narrowest margins and the fewest steps per slab.
    [[nodiscard]] std::vector<int> keptLevels() const {
        std::vector<int> candidates;
        for (int level = m_levels.finest() - 3; level >= 0; --level) {
            if (m_levels.grid(level).count() <= maxKeptCells) {
                candidates.push_back(level);
            }
        }
        return candidates.empty() ? std::vector{m_levels.finest() - 2} : candidates;
    }

    [[nodiscard]] PassPlan makePlan(int keptLevel, int rows, int slabPlanes, std::size_t batchCells) const {
        const LevelPlan levelPlan{m_levels, keptLevel, slabPlanes};
        return {levelPlan, roundUp(rows, std::max(segmentLength, levelPlan.regionAlignment())), batchCells,
                0};
    }

    [[nodiscard]] std::optional<PassPlan> widestThatFits(int keptLevel) const {
        const Shape shape = m_levels.voxels();
        const std::int64_t planeVoxels = std::int64_t{shape.y} * shape.x;
        const auto busyPlanes = std::clamp<std::int64_t>(m_limits.slabVoxels / planeVoxels, 1, shape.z);
        const auto batchCells = std::max<std::size_t>(
            smallestBatchCells, std::min<std::size_t>(std::min(m_limits.slabVoxels, shape.count()) / 8,
                                                      m_conversion.memoryBytes / 256));
        PassPlan plan = makePlan(
            keptLevel, static_cast<int>(std::min<std::int64_t>(shape.y, maxBandPlaneVoxels / shape.x)),
            roundUp(static_cast<int>(busyPlanes), segmentLength), batchCells);
        const int narrowest = makePlan(keptLevel, 1, segmentLength, 0).bandRows;
        while (!fits(plan)) {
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
        return plan;
    }

    [[nodiscard]] bool fits(const PassPlan& plan) const {
        const Needs needed = needs(plan);
        return needed.hostBytes <= m_conversion.memoryBytes && needed.deviceBytes <= m_limits.deviceBytes;
    }

    [[nodiscard]] Needs needs(const PassPlan& plan) const {
        const std::vector<Box> bands = plan.bands();
        const auto readRows = [&](const Box& band) {
            const Box cells = cellsCovering(plan.levelPlan.neighbourhood(band), 2);
            return FieldLayout(m_levels.voxels(), m_conversion.method.fields, cells).voxels.y.size();
        };
        TallyingBackend tally(m_backend);
        Pass pipeline(tally, m_conversion, plan, {});
        pipeline.beginBand(bands.size() == 1 ? bands.front() : std::ranges::max(bands, {}, readRows));
        const std::size_t hostBytes = m_limits.hostOverheadBytes + Pass::bookkeepingBytes(plan);
        return m_backend.isGpu() ? Needs{hostBytes, tally.bytes()} : Needs{hostBytes + tally.bytes(), 0};
    }

    const Backend& m_backend;
    const Conversion& m_conversion;
    BackendLimits m_limits;
    Levels m_levels;
};

} // namespace

std::vector<Box> PassPlan::bands() const {
    const Box whole = Box::whole(levelPlan.levels.voxels());
    std::vector<Box> boxes;
    for (int y = 0; y < whole.y.end; y += bandRows) {
        boxes.push_back({whole.z, Range{y, y + bandRows}.clippedTo(whole.y), whole.x});
    }
    return boxes;
}

PassPlan planPass(const Backend& backend, const Conversion& conversion) {
    checkConversion(conversion);
    return Planner(backend, conversion).fastest();
}

std::size_t leastMemoryBytes(const Backend& backend, const Conversion& conversion) {
    checkConversion(conversion);
    return Planner(backend, conversion).least().hostBytes;
}

} // namespace apr
