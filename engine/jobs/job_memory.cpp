#include "engine/jobs/job_memory.h"

#include "engine/compute/cpu/cpu_backend.h"
#include "engine/compute/pipeline/pass_plan.h"
#include "engine/jobs/cost_model.h"

#include <fmt/format.h>
#include <tbb/task_arena.h>

namespace apr {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;
constexpr std::size_t mostVerifyBytes = 256 * mebibyte;

std::size_t convertBytesOf(std::size_t memoryBytes, const Job& job) {
    return memoryBytes - (job.verify ? verifyBytesOf(memoryBytes) : 0);
}

void checkIsEnough(const OpenedJob& opened, const Workplace& workplace) {
    // The next run may start out a little larger than this one.
    constexpr std::size_t margin = 4 * mebibyte;
    const std::size_t least = leastMemoryBytes(*workplace.backend, opened);
    if (workplace.memoryBytes < least) {
        const std::size_t mebibytes = divideUp(least + workplace.otherBytes + margin, mebibyte);
        throw MemoryError(
            fmt::format("too little memory to convert {0}: the least that will do is {1} MiB (--memory {1}M)",
                        opened.job.input.string(), mebibytes));
    }
}

Lanes lanesFor(const OpenedJob& opened, const Workplace& workplace, std::size_t outputs) {
    const int threads = tbb::this_task_arena::max_concurrency();
    const std::uint64_t voxels = opened.voxelsPerTimePoint();
    const bool onGpu = workplace.backend->isGpu();
    const auto wanted =
        std::min<std::size_t>(outputs, onGpu ? cost::workersPerCard : cost::cpuStacksAtOnce(voxels, threads));
    if (wanted == 1) {
        return {};
    }
    // A lane holds the metadata in its record, compressed, and read back twice over.
    std::size_t metadataBytes = 0;
    for (const MetadataText& metadata : opened.source->description().metadata) {
        metadataBytes += 4 * metadata.text.size();
    }
    // A card that fails leaves its lanes to the CPU.
    const std::size_t bytesEach = leastMemoryBytes(*makeCpuBackend(), opened) + cost::spareBytes +
                                  metadataBytes +
                                  voxels * (onGpu ? cost::mostHostBytesPerGpuVoxel : cost::mostBytesPerVoxel);
    const auto count =
        static_cast<int>(std::clamp<std::size_t>(workplace.memoryBytes / bytesEach, 1, wanted));
    return {count, onGpu || voxels > cost::smallStackVoxels ? threads : threads / count};
}

/// Decoded chunks wait in it: those of the noise sample for the conversion, and those that hold several
/// channels or slabs for the others. It is half of what each lane's plan leaves for finished particles.
std::size_t bytesToLendToSource(const OpenedJob& opened, const Workplace& workplace, int lanes) {
    constexpr int sampledTimePoints = 3;
    const ImageSource& source = *opened.source;
    const std::size_t useful = opened.series.shape().count() * source.description().channelCount() *
                               bytesPerVoxel(opened.series.type()) * std::max(sampledTimePoints, lanes);
    if (source.decodedChunkBytes() == 0 || useful <= defaultCacheBytes) {
        return 0;
    }
    Conversion outline = opened.outline;
    outline.memoryBytes = convertBytesOf(workplace.memoryBytes / lanes, opened.job);
    return std::min(useful, planPass(*workplace.backend, outline).spoolBytes / 2 * lanes);
}

} // namespace

std::size_t verifyBytesOf(std::size_t memoryBytes) {
    return std::min(memoryBytes / 4, mostVerifyBytes);
}

std::size_t leastMemoryBytes(const Backend& backend, const OpenedJob& opened) {
    const std::size_t least = leastMemoryBytes(backend, opened.outline);
    return opened.job.verify ? least + std::min(divideUp(least, std::size_t{3}), mostVerifyBytes) : least;
}

MemoryShares shareMemory(const OpenedJob& opened, const Workplace& workplace, std::size_t outputs) {
    checkIsEnough(opened, workplace);
    const Lanes lanes = lanesFor(opened, workplace, outputs);
    const std::size_t lent = bytesToLendToSource(opened, workplace, lanes.count);
    const std::size_t bytesEach = workplace.memoryBytes / lanes.count;
    return {.cacheBytes = defaultCacheBytes + lent,
            .thresholdBytes = convertBytesOf(workplace.memoryBytes, opened.job) - lent,
            .lanes = lanes,
            .convertBytes = convertBytesOf(bytesEach, opened.job) - lent / lanes.count,
            .verifyBytes = verifyBytesOf(bytesEach)};
}

} // namespace apr
