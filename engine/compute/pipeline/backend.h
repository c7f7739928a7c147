#pragma once

#include "engine/base/buffer_pool.h"
#include "engine/base/errors.h"
#include "engine/base/volume.h"
#include "engine/compute/steps/grid_view.h"

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <stop_token>
#include <string>

namespace apr {

struct SmoothingRegion;
struct Step;

/// Memory that a backend's steps can reach. It must not outlive the backend.
using BackendMemory = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

/// A channel, and the ring in a backend's memory that takes its voxels.
struct VoxelLoad {
    const Volume* volume;
    GridView<std::byte> destination;
};

/// Bytes that the host reads for a backend's memory.
struct ByteLoad {
    static constexpr std::size_t mostBytes = std::size_t{512} << 10;

    std::byte* destination;
    std::size_t bytes;
    std::function<void(std::span<std::byte>)> read;
};

/// What the planner needs to know of a backend.
struct BackendLimits {
    /// Memory of its own that allocate() can still hand out; 0 if it allocates host memory.
    std::size_t deviceBytes = 0;
    /// Host memory that it uses besides.
    std::size_t hostOverheadBytes = 0;
    /// A slab of this many voxels keeps it busy.
    std::int64_t slabVoxels = 0;
};

/// Runs the steps of the method on one processor, for one thread at a time. Steps run in the order given,
/// possibly after run() has returned.
class Backend {
public:
    virtual ~Backend() = default;

    /// "CPU", or the name of the card.
    [[nodiscard]] virtual std::string name() const = 0;
    [[nodiscard]] virtual bool isGpu() const = 0;
    [[nodiscard]] virtual BackendLimits limits() const = 0;
    [[nodiscard]] virtual std::size_t smoothingScratchBytes(const SmoothingRegion& block) const = 0;

    /// Uninitialised. Freed memory is kept for the next request of its size.
    [[nodiscard]] virtual BackendMemory allocate(std::size_t bytes) = 0;
    /// The same for memory that one can do without: null if other users of the card have taken it.
    [[nodiscard]] BackendMemory tryAllocate(std::size_t bytes) {
        try {
            return allocate(bytes);
        } catch (const DeviceError&) {
            return nullptr;
        }
    }
    /// Like allocate(), but shared with other callers: its contents last for one step only.
    [[nodiscard]] std::shared_ptr<std::byte> allocateScratch(std::size_t bytes) {
        std::shared_ptr<std::byte> scratch = m_scratch.lock();
        if (!scratch || bytes > m_scratchBytes) {
            m_scratch = scratch = allocate(bytes);
            m_scratchBytes = bytes;
        }
        return scratch;
    }
    /// Frees the buffers that are kept for the next stack.
    virtual void releaseIdleMemory() = 0;
    /// How many idle bytes of host memory may stay when a request fits none of them. At first, none do.
    void allowIdleHostBytes(std::size_t bytes) { m_allowedIdleBytes = bytes; }

    /// Starts copying full rows of a channel, or of several that share their pixels, to packed rows that do
    /// not wrap around the ring. It may overlap steps given since the last finish(), which therefore must not
    /// use the destinations.
    virtual void load(std::span<const VoxelLoad> channels, const Box& box) = 0;
    /// The same for plain bytes, which all threads read.
    virtual void loadBytes(std::span<const ByteLoad> loads) = 0;
    /// Makes later steps wait for all loads so far.
    virtual void awaitLoads() = 0;

    virtual void run(const Step& step) = 0;
    /// Calls `runPart` for parts of `cells` that span the full width and are cut at even planes
    /// and rows. It only runs steps, none of which reads what is written for another part. The CPU gives each
    /// thread parts that fit its cache, so that a step finds there what the one before has used.
    virtual void runInParts(const Box& cells, const std::function<void(const Box&)>& runPart) {
        runPart(cells);
    }

    /// Waits for the steps, then copies `rows` rows, `strideBytes` apart, to packed host memory.
    virtual void download(const void* source, std::size_t rowBytes, std::size_t rows, std::size_t strideBytes,
                          void* host) = 0;
    void download(const void* source, std::size_t bytes, void* host) {
        download(source, bytes, 1, bytes, host);
    }

    /// The same, but it need not wait for steps given since the last download().
    virtual void downloadBesideSteps(const void* source, std::size_t bytes, void* host) {
        download(source, bytes, host);
    }

    /// Waits for the steps.
    virtual void finish() = 0;

    /// While it lives, long calls throw Cancelled soon after a stop is asked for. When it ends, the backend
    /// no longer touches any volume.
    class WorkScope {
    public:
        WorkScope(Backend& backend, std::stop_token stop) : m_backend(backend) {
            backend.m_stop = std::move(stop);
        }
        ~WorkScope() {
            m_backend.m_stop = {};
            m_backend.drain();
        }
        WorkScope(const WorkScope&) = delete;
        WorkScope& operator=(const WorkScope&) = delete;

    private:
        Backend& m_backend;
    };

protected:
    [[nodiscard]] const std::stop_token& stopToken() const { return m_stop; }
    [[nodiscard]] std::size_t allowedIdleHostBytes() const { return m_allowedIdleBytes; }
    /// Waits for all loads and steps, whatever becomes of them.
    virtual void drain() noexcept {}

private:
    std::stop_token m_stop;
    std::weak_ptr<std::byte> m_scratch;
    std::size_t m_scratchBytes = 0;
    std::size_t m_allowedIdleBytes = 0;
};

/// The number of pinned buffers that `threads` read into for a card. Each grows to a chunk of the source.
[[nodiscard]] constexpr int uploadSlotCount(int threads) {
    return std::min(32, threads + 8);
}

/// After this, such as a watchdog's timeout, no card works again for the life of the process.
class CardsLost : public DeviceError {
public:
    using DeviceError::DeviceError;
};

/// How the engine reaches graphics cards without linking to CUDA. Either call may start the driver,
/// which takes a few tenths of a second the first time.
struct Gpus {
    /// The number of usable cards.
    std::function<int()> count;
    /// A new backend with its own streams and buffers. Throws DeviceError with the reason.
    std::function<std::unique_ptr<Backend>(int device)> open;
};

} // namespace apr
