#pragma once

#include "engine/compute/pipeline/structure_stage.h"

namespace apr {

/// How a pass over a whole volume is cut up: into bands of rows, each streamed in slabs of planes. It decides
/// speed and memory, never the result.
struct PassPlan {
    LevelPlan levelPlan;
    /// A multiple of segmentLength and of the regions' alignment.
    int bandRows;
    /// The most cells that are written at once; at least a row's.
    std::size_t batchCells;
    /// Host memory for finished particles; the rest goes to disk.
    std::size_t spoolBytes;

    [[nodiscard]] std::vector<Box> bands() const;
};

/// Computes nothing and adds up what it is asked for, so that the stages alone say how much memory they need.
class TallyingBackend final : public Backend {
public:
    explicit TallyingBackend(const Backend& real) : m_real(real) {}

    /// What is allocated now.
    [[nodiscard]] std::size_t bytes() const { return m_bytes; }

    [[nodiscard]] std::string name() const override { return m_real.name(); }
    [[nodiscard]] bool isGpu() const override { return m_real.isGpu(); }
    [[nodiscard]] BackendLimits limits() const override { return m_real.limits(); }
    [[nodiscard]] std::size_t smoothingScratchBytes(const SmoothingRegion& region) const override {
        return m_real.smoothingScratchBytes(region);
    }
    [[nodiscard]] BackendMemory allocate(std::size_t bytes) override;
    void releaseIdleMemory() override {}
    void load(std::span<const VoxelLoad> /*channels*/, const Box& /*box*/) override {}
    void loadBytes(std::span<const ByteLoad> /*loads*/) override {}
    void awaitLoads() override {}
    void run(const Step& /*step*/) override {}
    void download(const void* /*source*/, std::size_t /*rowBytes*/, std::size_t /*rows*/,
                  std::size_t /*strideBytes*/, void* /*host*/) override {}
    void finish() override {}

private:
    const Backend& m_real;
    std::size_t m_bytes = 0;
    std::byte m_placeholder{};
};

/// Finds the plans for a pass by trying them on a TallyingBackend.
class Planner {
public:
    /// Builds the pass for one band on the given backend, calls `whileBuilt`, and returns the host memory
    /// that it needs besides.
    using Trial = std::function<std::size_t(Backend&, const PassPlan&, const Box& band,
                                            const std::function<void()>& whileBuilt)>;

    Planner(const Backend& backend, Shape shape, std::size_t memoryBytes, Trial trial);

    /// The fastest plan within the budget and the backend's memory, if there is one.
    [[nodiscard]] std::optional<PassPlan> fastest() const;
    /// The same, or else throws a MemoryError or DeviceError that says what is needed.
    [[nodiscard]] PassPlan fastestOrThrow() const;
    /// The same, but it takes the least host memory that works if the budget is less.
    [[nodiscard]] PassPlan fastestOrLeast() const;
    /// The smallest budget for which there is a plan.
    [[nodiscard]] std::size_t leastHostBytes() const { return least().hostBytes; }

private:
    struct Needs {
        std::size_t hostBytes;
        std::size_t deviceBytes;
    };

    [[nodiscard]] Needs least() const;
    [[nodiscard]] std::vector<int> keptLevels() const;
    [[nodiscard]] PassPlan makePlan(int keptLevel, int rows, int slabPlanes, std::size_t batchCells) const;
    [[nodiscard]] std::optional<PassPlan> widestThatFits(int keptLevel) const;
    [[nodiscard]] Needs needs(const PassPlan& plan) const;

    const Backend& m_backend;
    BackendLimits m_limits;
    Levels m_levels;
    std::size_t m_memoryBytes;
    Trial m_trial;
};

} // namespace apr
