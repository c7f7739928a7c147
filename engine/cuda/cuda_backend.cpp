#include "engine/cuda/cuda_backend.h"

#include "engine/base/errors.h"
#include "engine/base/run_control.h"
#include "engine/compute/pipeline/backend.h"
#include "engine/cuda/downloader.h"
#include "engine/cuda/kernels.h"
#include "engine/cuda/statistics/cuda_statistics_plan.h"
#include "engine/cuda/uploader.h"

namespace apr::cuda {
namespace {

/// Enough work per kernel to hide its launch, yet thin slabs, so that little remains after the last upload.
constexpr std::int64_t slabVoxels = std::int64_t{1} << 26;

class CudaBackend final : public Backend {
public:
    explicit CudaBackend(int device) : m_device(device), m_uploader(device) {
        checkKernelsFitCard();
        std::size_t freeBytes = 0;
        std::size_t totalBytes = 0;
        check(cudaMemGetInfo(&freeBytes, &totalBytes), "asking for the free memory");
        m_allowedIdleBytes = freeBytes / 8;
    }
    ~CudaBackend() override { drain(); }

    [[nodiscard]] std::string name() const override {
        cudaDeviceProp properties{};
        check(cudaGetDeviceProperties(&properties, m_device), "asking for the card's name");
        return properties.name;
    }

    [[nodiscard]] bool isGpu() const override { return true; }

    [[nodiscard]] BackendLimits limits() const override {
        selectCard();
        std::size_t freeBytes = 0;
        std::size_t totalBytes = 0;
        check(cudaMemGetInfo(&freeBytes, &totalBytes), "asking for the free memory");
        // The rest is left to the display, the driver and other workers.
        return {freeBytes / 4 * 3 + m_pool.idleBytes(), m_uploader.pinnedBytes() + Downloader::pinnedBytes,
                slabVoxels};
    }

    [[nodiscard]] std::size_t smoothingScratchBytes(const SmoothingRegion& block) const override {
        return cuda::smoothingScratchBytes(block);
    }

    [[nodiscard]] BackendMemory allocate(std::size_t bytes) override {
        selectCard();
        m_mayReuseMemory = true;
        const std::size_t idle = m_pool.idleBytes();
        try {
            return m_pool.allocate(bytes, idle - std::min(idle, m_allowedIdleBytes));
        } catch (const DeviceError&) {
            return m_pool.allocate(bytes);
        }
    }

    void releaseIdleMemory() override { m_pool.releaseIdle(); }

    void load(std::span<const VoxelLoad> channels, const Box& box) override {
        beginLoad();
        m_uploader.upload(channels, box, stopToken());
    }

    void loadBytes(std::span<const ByteLoad> loads) override {
        beginLoad();
        m_uploader.upload(loads, stopToken());
    }

    void awaitLoads() override {
        if (std::exchange(m_loadsPending, false)) {
            check(cudaEventRecord(m_loaded.get(), m_uploader.stream()), "uploading");
            check(cudaStreamWaitEvent(m_stream.get(), m_loaded.get()), "uploading");
        }
    }

    void run(const Step& step) override {
        RunControl{stopToken(), {}}.throwIfCancelled();
        selectCard();
        cudaStream_t stream = m_stream.get();
        step.visit([&]<class Specific>(const Specific& specific) {
            if constexpr (std::is_same_v<Specific, AccumulateCounts>) {
                accumulate(specific, m_scanScratch, stream);
            } else if constexpr (std::is_same_v<Specific, MeasureValues>) {
                if (!m_statistics || m_statistics->task() != specific.task) {
                    m_statistics.emplace(specific.task);
                }
                m_statistics->run(specific.values, specific.results, stream);
            } else if constexpr (HasOwnKernel<Specific>) {
                launch(specific, stream);
            } else {
                launchItemStep(step, stream);
            }
        });
        check(cudaGetLastError(), "starting a kernel");
    }

    void download(const void* source, std::size_t rowBytes, std::size_t rows, std::size_t strideBytes,
                  void* host) override {
        selectCard();
        m_downloader.download(static_cast<const std::byte*>(source), rowBytes, rows, strideBytes,
                              static_cast<std::byte*>(host), m_stream.get());
    }

    void downloadBesideSteps(const void* source, std::size_t bytes, void* host) override {
        selectCard();
        m_downloader.download(static_cast<const std::byte*>(source), bytes, 1, bytes,
                              static_cast<std::byte*>(host), m_uploader.stream());
    }

    void finish() override { check(cudaStreamSynchronize(m_stream.get()), "running the kernels"); }

private:
    void drain() noexcept override {
        cudaStreamSynchronize(m_uploader.stream());
        cudaStreamSynchronize(m_stream.get());
    }

    void beginLoad() {
        selectCard();
        if (std::exchange(m_mayReuseMemory, false)) {
            // Steps on the buffer's last owner may still be running.
            finish();
        }
        m_loadsPending = true;
    }

    void selectCard() const { check(cudaSetDevice(m_device), "choosing the card"); }

    int m_device;
    Stream m_stream = makeStream();
    Event m_loaded = makeEvent();
    Uploader m_uploader;
    Downloader m_downloader;
    BufferPool<DeviceBuffer> m_pool;
    /// Converting, compressing and verifying take turns, and freeing memory makes the whole card wait.
    std::size_t m_allowedIdleBytes = 0;
    DeviceBuffer m_scanScratch;
    std::optional<CudaStatisticsPlan> m_statistics;
    bool m_loadsPending = false;
    bool m_mayReuseMemory = false;
};

} // namespace

std::unique_ptr<Backend> makeBackend(int device) {
    return std::make_unique<CudaBackend>(device);
}

} // namespace apr::cuda
