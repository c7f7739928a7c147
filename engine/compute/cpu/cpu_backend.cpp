#include "engine/compute/cpu/cpu_backend.h"

#include "engine/base/interleaved_volume.h"
#include "engine/base/run_control.h"
#include "engine/compute/cpu/brick_layout.h"
#include "engine/compute/cpu/kernels.h"
#include "engine/compute/pipeline/grid.h"

#include <tbb/parallel_for_each.h>

namespace apr {
namespace {

constexpr std::size_t readBytes = std::size_t{1} << 20;

class CpuBackend final : public Backend {
public:
    [[nodiscard]] std::string name() const override { return "CPU"; }
    [[nodiscard]] bool isGpu() const override { return false; }

    [[nodiscard]] BackendLimits limits() const override {
        constexpr std::int64_t slabVoxelsPerThread = 4 << 20;
        return {0, 0, slabVoxelsPerThread * cpu::Workers::count()};
    }

    [[nodiscard]] std::size_t smoothingScratchBytes(const SmoothingRegion& region) const override {
        const int threads = cpu::Workers::count();
        const auto busyThreads = std::min<std::size_t>(threads, cpu::cutIntoBricks(region, threads).size());
        return busyThreads * cpu::BrickLayout(region).totalFloats * sizeof(float);
    }

    [[nodiscard]] BackendMemory allocate(std::size_t bytes) override {
        const std::size_t idle = m_pool.idleBytes();
        return m_pool.allocate(bytes, idle - std::min(idle, allowedIdleHostBytes()));
    }
    void releaseIdleMemory() override { m_pool.releaseIdle(); }

    void load(std::span<const VoxelLoad> channels, const Box& box) override {
        tbb::parallel_for_each(splitForReading(*channels.front().volume, box, readBytes),
                               [&](const Box& piece) {
                                   RunControl{stopToken(), {}}.throwIfCancelled();
                                   std::vector<ChannelOutput> outputs;
                                   for (const auto& [volume, ring] : channels) {
                                       outputs.push_back({volume, ring.row(piece.z.begin, piece.y.begin),
                                                          static_cast<std::size_t>(ring.planeStride)});
                                   }
                                   readChannels(piece, outputs);
                               });
    }

    void loadBytes(std::span<const ByteLoad> loads) override {
        const cpu::Workers workers(stopToken());
        workers.forEach(std::ssize(loads), cpu::Workers::count(), [&](std::int64_t index, int) {
            loads[index].read({loads[index].destination, loads[index].bytes});
        });
    }

    void awaitLoads() override {}

    void run(const Step& step) override {
        const cpu::Workers workers(stopToken());
        step.visit([&](const auto& specific) {
            if constexpr (requires { cpu::runStep(specific, workers); }) {
                cpu::runStep(specific, workers);
            } else {
                cpu::runCellStep(step, workers);
            }
        });
    }

    void runInParts(const Box& cells, const std::function<void(const Box&)>& runPart) override {
        constexpr int cellsPerPlane = 1 << 14;
        constexpr int minRows = 16;
        cpu::Workers(stopToken())
            .forEachPart(cellsCovering(cells, 2), cellsPerPlane / 4, minRows / 2, [&](const Box& pairs) {
                for (int z = 2 * pairs.z.begin; z < 2 * pairs.z.end; z += 2) {
                    runPart(intersection(cells, {{z, z + 2}, {2 * pairs.y.begin, 2 * pairs.y.end}, cells.x}));
                }
            });
    }

    void download(const void* source, std::size_t rowBytes, std::size_t rows, std::size_t strideBytes,
                  void* host) override {
        for (std::size_t row = 0; row < rows; ++row) {
            copyInParallel(static_cast<const std::byte*>(source) + row * strideBytes, rowBytes,
                           static_cast<std::byte*>(host) + row * rowBytes);
        }
    }

    void finish() override {}

private:
    BufferPool<HostBuffer> m_pool;
};

} // namespace

std::unique_ptr<Backend> makeCpuBackend() {
    return std::make_unique<CpuBackend>();
}

} // namespace apr
