#include "engine/jobs/job_memory.h"

#include "engine/compute/cpu/cpu_backend.h"
#include "engine/compute/pipeline/backend.h"
#include "engine/compute/pipeline/pass_plan.h"
#include "engine/formats/apr/apr_writer.h"
#include "engine/jobs/verify/verify.h"

namespace apr {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;

std::size_t leastWorkBytes(const Backend& backend, const OpenedJob& opened) {
    return std::max(leastMemoryBytes(backend, opened.outline),
                    opened.job.verifies() ? leastVerifyBytes(opened.series.shape(), opened.series.type())
                                          : 0);
}

/// Each band reads its margins again, and decodes again every chunk that it touches. With these rows, that
/// takes at most about three times as long as whole planes do.
std::size_t usableWorkBytes(const Backend& backend, const OpenedJob& opened) {
    constexpr int rowsThatOutweighMargins = 512;
    Conversion outline = opened.outline;
    const int chunkRows =
        opened.source->decodedChunkBytes() > 0 ? outline.channels.front().volume->chunkShape().y : 0;
    const int rows = std::min({planPass(backend, outline).bandRows, opened.series.shape().y,
                               std::max(rowsThatOutweighMargins, chunkRows / 3)});
    outline.memoryBytes = leastWorkBytes(backend, opened);
    // A card's free memory may shrink meanwhile, and more host memory does not widen its bands.
    while (!backend.isGpu() && planPass(backend, outline).bandRows < rows) {
        outline.memoryBytes += divideUp(outline.memoryBytes, std::size_t{8});
    }
    return outline.memoryBytes;
}

} // namespace

MemoryNeeds::MemoryNeeds(const OpenedJob& opened) : chunk(opened.source->decodedChunkBytes()) {
    const SourceDescription& source = opened.source->description();
    const Shape shape = opened.series.shape();
    const std::size_t voxelBytes = bytesPerVoxel(source.type);
    const std::size_t voxels = opened.voxelsPerTimePoint();
    if (chunk > 0) {
        leastCache = std::max(defaultCacheBytes, chunk);
        cachePerTimePoint = shape.count() * source.channelCount() * voxelBytes;
    }
    writer = aprWriterBytes(source, opened.series.channels.size(),
                            opened.job.singleFile ? opened.times.size() : 1);

    const std::unique_ptr<Backend> cpu = makeCpuBackend();
    leastWork = leastWorkBytes(*cpu, opened);
    fastestPass = opened.outline.memoryBytes - planPass(*cpu, opened.outline).spoolBytes;
    // Every voxel may become a particle with a value and a column, and the tree adds a seventh. The constant
    // covers the rounding of buffers and a card's pinned ones.
    mostParticles = 64 * mebibyte + voxels * (voxelBytes + sizeof(std::uint16_t)) * 8 / 7;
    if (opened.job.verifies() || opened.job.skipExisting) {
        mostVerify = mostVerifyBytes(opened.outline.channels, opened.outline.mask);
    }
    if (opened.thresholdsNeedPasses()) {
        constexpr std::size_t cachedBytesPerVoxel = 24;
        mostThresholds = cachedBytesPerVoxel * voxels * opened.times.size();
    }
}

std::size_t MemoryNeeds::overhead(int threads, bool onCard) const {
    // Each thread compresses, and may hold a chunk twice, as it is stored and decoded.
    constexpr std::size_t bytesPerThread = 4 * mebibyte;
    return writer + threads * (bytesPerThread + 2 * chunk) + (onCard ? uploadSlotCount(threads) * chunk : 0);
}

void checkMemory(const Backend& backend, const OpenedJob& opened, std::size_t workBytes,
                 std::size_t otherBytes) {
    // The next run may start out a little larger than this one.
    constexpr std::size_t margin = 4 * mebibyte;
    if (workBytes < leastWorkBytes(backend, opened)) {
        const std::size_t limit = roundUp(usableWorkBytes(backend, opened) + otherBytes + margin, mebibyte);
        throw MemoryError(Message("there is too little memory to convert it", Remedy::RaiseMemoryLimit,
                                  opened.job.input, limit));
    }
}

} // namespace apr
