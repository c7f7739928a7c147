#include "engine/formats/apr/chunk_encoding.h"

#include "engine/base/checksum.h"
#include "engine/base/geometry.h"
#include "engine/base/ordered_pipeline.h"

#include <tbb/enumerable_thread_specific.h>

#include <array>

namespace apr {
namespace {

/// One block of zstd for each byte of an item.
constexpr std::uint64_t itemsPerChunk = 1 << 17;

struct Scratch {
    std::vector<std::byte> items;
    BloscEncoder encoder;
};

void encode(const DatasetSource& dataset, EncodedChunk& chunk, Scratch& scratch) {
    const std::size_t bytes = dataset.chunkItems() * dataset.itemBytes;
    scratch.items.resize(std::max(scratch.items.size(), bytes));
    const std::span items = std::span(scratch.items).first(bytes);
    chunk.rawBytes = std::min(dataset.chunkItems(), dataset.size - chunk.firstItem) * dataset.itemBytes;
    dataset.read(chunk.firstItem, items.first(chunk.rawBytes));
    std::ranges::fill(items.subspan(chunk.rawBytes), std::byte{0});
    chunk.checksum = checksumOf(items.first(chunk.rawBytes));
    const auto frame = scratch.encoder.encode(items, dataset.itemBytes, dataset.kind, chunk.effort);
    chunk.frame.assign(frame.begin(), frame.end());
}

/// Adds up to `limit` chunks of each dataset, evenly spread.
void planChunks(std::span<const DatasetSource> datasets, Effort effort, std::uint64_t limit,
                std::vector<EncodedChunk>& chunks) {
    for (std::size_t index = 0; index < datasets.size(); ++index) {
        const std::uint64_t count = datasets[index].chunkCount();
        const std::uint64_t taken = std::min(count, limit);
        for (std::uint64_t i = 0; i < taken; ++i) {
            const std::uint64_t chunk = (2 * i + 1) * count / (2 * taken);
            chunks.push_back({index, chunk * datasets[index].chunkItems(), effort, {}});
        }
    }
}

void encodePlanned(std::span<const DatasetSource> datasets, const std::vector<EncodedChunk>& chunks,
                   const std::function<void(const EncodedChunk&)>& store, const RunControl& control) {
    tbb::enumerable_thread_specific<Scratch> scratch;
    // Storing is often slow for a moment, and frames are small.
    constexpr int framesPerThread = 8;
    runOrdered<EncodedChunk>(
        chunks.size(), chunks.size(),
        [&](std::size_t index, EncodedChunk& chunk) {
            chunk = chunks[index];
            encode(datasets[chunk.dataset], chunk, scratch.local());
        },
        [&](std::size_t, const EncodedChunk& chunk) { store(chunk); }, control, framesPerThread);
}

/// The bytes that all chunks would take, indexed by effort.
std::array<double, 2> sampleBytes(std::span<const DatasetSource> datasets,
                                  std::initializer_list<Effort> efforts, std::uint64_t limit,
                                  const RunControl& control) {
    std::vector<EncodedChunk> chunks;
    for (const Effort effort : efforts) {
        planChunks(datasets, effort, limit, chunks);
    }
    std::array<double, 2> bytes{};
    const auto count = [&](const EncodedChunk& chunk) {
        const std::uint64_t all = datasets[chunk.dataset].chunkCount();
        bytes[static_cast<int>(chunk.effort)] +=
            static_cast<double>(chunk.frame.size() * all) / static_cast<double>(std::min(all, limit));
    };
    encodePlanned(datasets, chunks, count, {control.stop, {}});
    return bytes;
}

} // namespace

std::uint64_t DatasetSource::chunkItems() const {
    return std::clamp<std::uint64_t>(size, 1,
                                     kind == DatasetKind::RowEnds ? itemsPerChunk / 2 : itemsPerChunk);
}

std::uint64_t DatasetSource::chunkCount() const {
    return divideUp(size, chunkItems());
}

Effort chooseEffort(std::span<const DatasetSource> datasets, const RunControl& control) {
    constexpr double acceptedGrowth = 1.025;
    const std::uint64_t chunks = std::ranges::max(datasets, {}, &DatasetSource::chunkCount).chunkCount();
    // With so few chunks, trying both efforts costs more than Thorough on all of them.
    if (chunks <= 2) {
        return Effort::Thorough;
    }
    const std::uint64_t limit = std::clamp<std::uint64_t>(chunks / 32, 1, 6);
    const auto [quick, thorough] = sampleBytes(datasets, {Effort::Thorough, Effort::Quick}, limit, control);
    return quick <= acceptedGrowth * thorough ? Effort::Quick : Effort::Thorough;
}

void encodeChunks(std::span<const DatasetSource> datasets, Effort effort,
                  const std::function<void(const EncodedChunk&)>& store, const RunControl& control) {
    std::vector<EncodedChunk> chunks;
    planChunks(datasets, effort, UINT64_MAX, chunks);
    encodePlanned(datasets, chunks, store, control);
}

double estimateEncodedBytes(std::span<const DatasetSource> datasets, Effort effort,
                            const RunControl& control) {
    constexpr std::uint64_t limit = 64;
    return sampleBytes(datasets, {effort}, limit, control)[static_cast<int>(effort)];
}

} // namespace apr
