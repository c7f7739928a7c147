#include "engine/aprfile/chunk_encoding.h"

#include "engine/aprfile/checksum.h"
#include "engine/core/errors.h"
#include "engine/core/geometry.h"

#include <blosc.h>
#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

namespace apr {
namespace {

constexpr std::size_t chunkBytes = std::size_t{256} << 10;

int compressionLevel(DatasetKind kind) {
    return kind == DatasetKind::Values ? 1 : 4;
}

struct Scratch {
    std::vector<std::byte> items;
    std::vector<std::byte> frame;
};

void encode(const DatasetSource& dataset, EncodedChunk& chunk, Scratch& scratch) {
    const std::size_t bytes = dataset.chunkItems() * dataset.itemBytes;
    scratch.items.resize(bytes);
    scratch.frame.resize(bytes + BLOSC_MAX_OVERHEAD);
    chunk.rawBytes = std::min(dataset.chunkItems(), dataset.size - chunk.firstItem) * dataset.itemBytes;
    const std::span items(scratch.items);
    dataset.read(chunk.firstItem, items.first(chunk.rawBytes));
    std::ranges::fill(items.subspan(chunk.rawBytes), std::byte{0});
    chunk.checksum = checksumOf(items.first(chunk.rawBytes));
    const int frameBytes = blosc_compress_ctx(compressionLevel(dataset.kind), BLOSC_SHUFFLE,
                                              dataset.itemBytes, bytes, items.data(), scratch.frame.data(),
                                              scratch.frame.size(), BLOSC_ZSTD_COMPNAME, bytes, 1);
    if (frameBytes <= 0) {
        throw MemoryError("out of memory while compressing " + dataset.path);
    }
    chunk.frame.assign(scratch.frame.begin(), scratch.frame.begin() + frameBytes);
}

std::vector<EncodedChunk> planChunks(std::span<const DatasetSource> datasets, std::uint64_t chunkLimit) {
    std::vector<EncodedChunk> chunks;
    for (std::size_t index = 0; index < datasets.size(); ++index) {
        const std::uint64_t count = datasets[index].chunkCount();
        const std::uint64_t taken = std::min(count, chunkLimit);
        for (std::uint64_t i = 0; i < taken; ++i) {
            EncodedChunk& chunk = chunks.emplace_back();
            chunk.dataset = index;
            chunk.firstItem = (2 * i + 1) * count / (2 * taken) * datasets[index].chunkItems();
        }
    }
    return chunks;
}

} // namespace

std::uint64_t DatasetSource::chunkItems() const {
    return std::clamp<std::uint64_t>(size, 1, chunkBytes / itemBytes);
}

std::uint64_t DatasetSource::chunkCount() const {
    return divideUp(size, chunkItems());
}

std::vector<unsigned> DatasetSource::filterValues() const {
    constexpr unsigned filterRevision = 2;
    return {filterRevision,
            BLOSC_VERSION_FORMAT,
            static_cast<unsigned>(itemBytes),
            static_cast<unsigned>(chunkItems() * itemBytes),
            static_cast<unsigned>(compressionLevel(kind)),
            BLOSC_SHUFFLE,
            BLOSC_ZSTD};
}

void encodeChunks(std::span<const DatasetSource> datasets,
                  const std::function<void(const EncodedChunk&)>& store, const RunControl& control,
                  std::uint64_t chunkLimit) {
    std::vector<EncodedChunk> chunks = planChunks(datasets, chunkLimit);
    tbb::enumerable_thread_specific<Scratch> scratch;
    std::size_t started = 0;
    const auto next = [&](tbb::flow_control& flow) {
        if (started == chunks.size()) {
            flow.stop();
        }
        return started++;
    };
    const auto compress = [&](std::size_t index) {
        control.throwIfCancelled();
        encode(datasets[chunks[index].dataset], chunks[index], scratch.local());
        return index;
    };
    const auto finish = [&](std::size_t index) {
        store(std::exchange(chunks[index], {}));
        control.advance(static_cast<double>(index + 1) / static_cast<double>(chunks.size()));
    };
    tbb::parallel_pipeline(
        4 * tbb::this_task_arena::max_concurrency(),
        tbb::make_filter<void, std::size_t>(tbb::filter_mode::serial_in_order, next) &
            tbb::make_filter<std::size_t, std::size_t>(tbb::filter_mode::parallel, compress) &
            tbb::make_filter<std::size_t, void>(tbb::filter_mode::serial_in_order, finish));
}

} // namespace apr
