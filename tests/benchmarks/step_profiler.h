#pragma once

#include "engine/pipeline/backend.h"

#include <vector>

namespace apr::benchmark {

struct StageProfile {
    std::string name;
    double seconds = 0;
    /// The least that the stage must read and write.
    double bytes = 0;
    bool crossesBus = false;
};

/// Waits for each step of another backend and adds up its time. Nothing overlaps, so the sum is more than
/// a plain run takes.
class StepProfiler final : public Backend {
public:
    explicit StepProfiler(Backend& real) : m_real(real) {}

    [[nodiscard]] const std::vector<StageProfile>& stages() const { return m_stages; }

    [[nodiscard]] std::string name() const override { return m_real.name(); }
    [[nodiscard]] bool isGpu() const override { return m_real.isGpu(); }
    [[nodiscard]] BackendLimits limits() const override { return m_real.limits(); }
    [[nodiscard]] std::size_t smoothingScratchBytes(const SmoothingBlock& block) const override {
        return m_real.smoothingScratchBytes(block);
    }
    [[nodiscard]] BackendMemory allocate(std::size_t bytes) override { return m_real.allocate(bytes); }
    void releaseIdleMemory() override { m_real.releaseIdleMemory(); }
    void load(const Volume& volume, const Box& box, const GridView<std::byte>& destination) override;
    void awaitLoads() override {}
    void run(const Step& step) override;
    void download(const void* source, std::size_t rowBytes, std::size_t rows, std::size_t strideBytes,
                  void* host) override;
    void finish() override {}

private:
    void record(const StageProfile& part, const std::function<void()>& work);

    Backend& m_real;
    std::vector<StageProfile> m_stages;
};

} // namespace apr::benchmark
