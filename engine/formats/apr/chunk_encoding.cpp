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

/// Adds up to `limit` chunks of a dataset, evenly spread.
void planChunks(std::span<const DatasetSource> datasets, std::size_t index, Effort effort,
                std::uint64_t limit, std::vector<EncodedChunk>& chunks) {
    const std::uint64_t count = datasets[index].chunkCount();
    const std::uint64_t taken = std::min(count, limit);
    for (std::uint64_t i = 0; i < taken; ++i) {
        const std::uint64_t chunk = (2 * i + 1) * count / (2 * taken);
        chunks.push_back({index, chunk * datasets[index].chunkItems(), effort, {}});
    }
}

std::vector<EncodedChunk> planChunks(std::span<const DatasetSource> datasets, std::uint64_t limit) {
    std::vector<EncodedChunk> chunks;
    for (std::size_t index = 0; index < datasets.size(); ++index) {
        planChunks(datasets, index, datasets[index].effort, limit, chunks);
    }
    return chunks;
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

/// Of one dataset, by effort.
class Sizes {
public:
    void add(const EncodedChunk& chunk) {
        m_bytes[static_cast<int>(chunk.effort)] += static_cast<double>(chunk.frame.size());
        ++m_chunks[static_cast<int>(chunk.effort)];
    }
    [[nodiscard]] double perChunk(Effort effort) const {
        return m_bytes[static_cast<int>(effort)] / std::max(1, m_chunks[static_cast<int>(effort)]);
    }

private:
    std::array<double, 3> m_bytes{};
    std::array<int, 3> m_chunks{};
};

/// A function from a dataset and an effort to the bytes that all its chunks would take.
auto sampleBytes(std::span<const DatasetSource> datasets, const std::vector<EncodedChunk>& sample,
                 const RunControl& control) {
    std::vector<Sizes> sizes(datasets.size());
    encodePlanned(datasets, sample, [&](const EncodedChunk& chunk) { sizes[chunk.dataset].add(chunk); },
                  {control.stop, {}});
    return [datasets, sizes](std::size_t index, Effort effort) {
        return sizes[index].perChunk(effort) * static_cast<double>(datasets[index].chunkCount());
    };
}

} // namespace

std::uint64_t DatasetSource::chunkItems() const {
    return std::clamp<std::uint64_t>(size, 1,
                                     kind == DatasetKind::RowEnds ? itemsPerChunk / 2 : itemsPerChunk);
}

std::uint64_t DatasetSource::chunkCount() const {
    return divideUp(size, chunkItems());
}

void chooseEfforts(std::span<DatasetSource> datasets, const RunControl& control) {
    constexpr double acceptedGrowth = 0.025;
    std::vector<std::size_t> tried;
    std::vector<EncodedChunk> sample;
    for (std::size_t index = 0; index < datasets.size(); ++index) {
        // With fewer chunks, trying all efforts costs more than Thorough on all of them.
        if (const std::uint64_t chunks = datasets[index].chunkCount(); chunks > 2) {
            tried.push_back(index);
            for (const Effort effort : {Effort::Thorough, Effort::Quick, Effort::Runs}) {
                planChunks(datasets, index, effort, std::clamp<std::uint64_t>(chunks / 32, 1, 6), sample);
            }
        }
    }
    const auto bytes = sampleBytes(datasets, sample, control);
    const auto growth = [&](std::size_t index) {
        return bytes(index, datasets[index].effort) - bytes(index, Effort::Thorough);
    };
    double excess = 0;
    for (const std::size_t index : tried) {
        datasets[index].effort =
            bytes(index, Effort::Runs) <= bytes(index, Effort::Quick) ? Effort::Runs : Effort::Quick;
        excess += growth(index) - acceptedGrowth * bytes(index, Effort::Thorough);
    }
    // Thorough goes first where it saves most for its time.
    std::ranges::stable_sort(tried, std::greater(), [&](std::size_t index) {
        return growth(index) / static_cast<double>(datasets[index].size);
    });
    for (auto index = tried.begin(); index != tried.end() && excess > 0; ++index) {
        excess -= growth(*index);
        datasets[*index].effort = Effort::Thorough;
    }
}

void encodeChunks(std::span<const DatasetSource> datasets,
                  const std::function<void(const EncodedChunk&)>& store, const RunControl& control) {
    encodePlanned(datasets, planChunks(datasets, UINT64_MAX), store, control);
}

double estimateEncodedBytes(std::span<const DatasetSource> datasets, const RunControl& control) {
    constexpr std::uint64_t limit = 64;
    const auto bytes = sampleBytes(datasets, planChunks(datasets, limit), control);
    double total = 0;
    for (std::size_t index = 0; index < datasets.size(); ++index) {
        total += bytes(index, datasets[index].effort);
    }
    return total;
}

} // namespace apr
