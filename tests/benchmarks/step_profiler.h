#pragma once

#include "tests/support/forwarding_backend.h"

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
class StepProfiler final : public test::ForwardingBackend {
public:
    using ForwardingBackend::ForwardingBackend;

    [[nodiscard]] const std::vector<StageProfile>& stages() const { return m_stages; }

    void load(std::span<const VoxelLoad> channels, const Box& box) override;
    void run(const Step& step) override;
    void download(const void* source, std::size_t rowBytes, std::size_t rows, std::size_t strideBytes,
                  void* host) override;

private:
    void record(const StageProfile& part, const std::function<void()>& work);

    std::vector<StageProfile> m_stages;
};

} // namespace apr::benchmark
