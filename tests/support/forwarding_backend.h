#pragma once

#include "engine/compute/pipeline/backend.h"

namespace apr::test {

/// Hands every call to another backend; a base for those that watch or change a few.
class ForwardingBackend : public Backend {
public:
    explicit ForwardingBackend(Backend& real) : m_real(real) {}

    [[nodiscard]] std::string name() const override { return m_real.name(); }
    [[nodiscard]] bool isGpu() const override { return m_real.isGpu(); }
    [[nodiscard]] BackendLimits limits() const override { return m_real.limits(); }
    [[nodiscard]] std::size_t smoothingScratchBytes(const SmoothingRegion& block) const override {
        return m_real.smoothingScratchBytes(block);
    }
    [[nodiscard]] BackendMemory allocate(std::size_t bytes) override { return m_real.allocate(bytes); }
    void releaseIdleMemory() override { m_real.releaseIdleMemory(); }
    void load(std::span<const VoxelLoad> channels, const Box& box) override { m_real.load(channels, box); }
    void loadBytes(std::span<const ByteLoad> loads) override { m_real.loadBytes(loads); }
    void awaitLoads() override { m_real.awaitLoads(); }
    void run(const Step& step) override { m_real.run(step); }
    void download(const void* source, std::size_t rowBytes, std::size_t rows, std::size_t strideBytes,
                  void* host) override {
        m_real.download(source, rowBytes, rows, strideBytes, host);
    }
    void downloadBesideSteps(const void* source, std::size_t bytes, void* host) override {
        m_real.downloadBesideSteps(source, bytes, host);
    }
    void finish() override { m_real.finish(); }

private:
    void drain() noexcept override { const WorkScope drainsAtItsEnd(m_real, {}); }

    Backend& m_real;
};

} // namespace apr::test
