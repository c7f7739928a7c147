#include "engine/formats/apr/chunk_encoding.h"

#include "engine/base/checksum.h"
#include "engine/base/coding/match_finders.h"
#include "engine/base/geometry.h"
#include "engine/base/ordered_pipeline.h"
#include "engine/base/spread_sample.h"

#include <tbb/enumerable_thread_specific.h>

#include <array>
#include <set>

namespace apr {
namespace {

/// One block of zstd for each byte of an item.
constexpr std::uint64_t itemsPerChunk = coding::streamBytes;

/// A reader waits for row ends before it can decode anything else.
constexpr std::uint64_t rowEndsPerChunk = 1 << 14;

constexpr std::uint64_t chunksPerSampled = 32;

struct Scratch {
    std::vector<std::byte> items;
    BloscEncoder encoder;
};

struct HeldChunk : EncodedChunk {
    std::vector<std::byte> bytes;
};

void encode(const DatasetSource& dataset, HeldChunk& chunk, Scratch& scratch) {
    const std::size_t bytes = dataset.chunkItems() * dataset.itemBytes;
    scratch.items.resize(std::max(scratch.items.size(), bytes));
    const std::span items = std::span(scratch.items).first(bytes);
    chunk.rawBytes = std::min(dataset.chunkItems(), dataset.size - chunk.firstItem) * dataset.itemBytes;
    dataset.read(chunk.firstItem, items.first(chunk.rawBytes));
    std::ranges::fill(items.subspan(chunk.rawBytes), std::byte{0});
    chunk.checksum = checksumOf(items.first(chunk.rawBytes));
    const auto frame = scratch.encoder.encode(items, dataset.itemBytes, dataset.kind, chunk.effort);
    chunk.bytes.assign(frame.begin(), frame.end());
    chunk.frame = chunk.bytes;
}

/// Adds up to `limit` chunks of a dataset, spread over it.
void planChunks(std::span<const DatasetSource> datasets, std::size_t index, Effort effort,
                std::uint64_t limit, std::vector<EncodedChunk>& chunks) {
    const std::uint64_t count = datasets[index].chunkCount();
    const std::uint64_t taken = std::min(count, limit);
    for (std::uint64_t i = 0; i < taken; ++i) {
        chunks.push_back({index, spreadPick(i, taken, count) * datasets[index].chunkItems(), effort, {}});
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
    runOrdered<HeldChunk>(
        chunks.size(), chunks.size(),
        [&](std::size_t index, HeldChunk& chunk) {
            static_cast<EncodedChunk&>(chunk) = chunks[index];
            encode(datasets[chunk.dataset], chunk, scratch.local());
        },
        [&](std::size_t, const EncodedChunk& chunk) { store(chunk); }, control, framesPerThread);
}

/// Returns for each dataset the number of items that the card takes, which leaves a last, partial chunk.
std::vector<std::uint64_t> offerToCard(std::span<const DatasetSource> datasets, CardEncoder& card) {
    std::vector<std::uint64_t> taken(datasets.size());
    // Values are quick to encode and long to write, which gives the card time for the columns.
    for (const DatasetKind kind : {DatasetKind::Values, DatasetKind::Columns}) {
        for (std::size_t index = 0; index < datasets.size(); ++index) {
            const DatasetSource& dataset = datasets[index];
            const std::uint64_t chunks = dataset.size / itemsPerChunk;
            if (dataset.kind == kind && dataset.effort == Effort::Tailored &&
                card.add({index, dataset.cells, dataset.channel, dataset.itemBytes, chunks,
                          BloscEncoder::searchesFor(kind), BloscEncoder::headerBytes})) {
                taken[index] = chunks * itemsPerChunk;
            }
        }
    }
    return taken;
}

/// The card works on while `store` does.
void storeFromCard(std::span<const DatasetSource> datasets, CardEncoder& card,
                   const std::function<void(const EncodedChunk&)>& store) {
    std::array<EncodedChunks, 3> slots;
    std::size_t fetched = 0;
    const auto fetch = [&](tbb::flow_control& flow) {
        EncodedChunks* slot = &slots[fetched++ % slots.size()];
        if (!card.next(*slot)) {
            flow.stop();
        }
        return slot;
    };
    const auto handOver = [&](EncodedChunks* slot) {
        const std::size_t itemBytes = datasets[slot->dataset].itemBytes;
        std::uint64_t chunk = slot->firstChunk;
        std::size_t begin = 0;
        for (const auto& [end, checksum] : slot->chunks) {
            const std::span frame = std::span(slot->bytes).first(end).subspan(std::exchange(begin, end));
            BloscEncoder::writeHeader(frame, itemsPerChunk, itemBytes);
            store({slot->dataset, chunk++ * itemsPerChunk, Effort::Tailored, frame, checksum,
                   itemsPerChunk * itemBytes});
        }
    };
    // More threads would only spin between windows.
    tbb::task_arena(2).execute([&] {
        tbb::parallel_pipeline(
            slots.size(),
            tbb::make_filter<void, EncodedChunks*>(tbb::filter_mode::serial_in_order, fetch) &
                tbb::make_filter<EncodedChunks*, void>(tbb::filter_mode::serial_in_order, handOver));
    });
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

void chooseBySample(std::span<DatasetSource> datasets, std::uint64_t limit, const RunControl& control) {
    const auto leastEffort = [&](std::size_t index) {
        return datasets[index].kind == DatasetKind::RowEnds ? Effort::Quick : Effort::Tailored;
    };
    std::vector<std::size_t> tried;
    std::vector<EncodedChunk> sample;
    for (std::size_t index = 0; index < datasets.size(); ++index) {
        // With fewer chunks, trying all efforts costs more than Thorough on all of them.
        if (const std::uint64_t chunks = datasets[index].chunkCount(); chunks > 2) {
            tried.push_back(index);
            for (const Effort effort : std::set{Effort::Thorough, Effort::Quick, leastEffort(index)}) {
                planChunks(datasets, index, effort,
                           std::clamp<std::uint64_t>(chunks / chunksPerSampled, 1, limit), sample);
            }
        }
    }
    const auto bytes = sampleBytes(datasets, sample, control);
    double least = 0;
    double quick = 0;
    double thorough = 0;
    for (const std::size_t index : tried) {
        datasets[index].effort = leastEffort(index);
        least += bytes(index, leastEffort(index));
        quick += bytes(index, Effort::Quick);
        thorough += bytes(index, Effort::Thorough);
    }
    constexpr double alwaysAcceptedGrowth = 1.01;
    constexpr double mostAcceptedGrowth = 1.025;
    double excess = least - std::clamp(quick, alwaysAcceptedGrowth * thorough, mostAcceptedGrowth * thorough);
    // More effort goes first where it saves most for its time.
    while (excess > 0) {
        constexpr std::array timePerItem{1.0, 4.0, 12.0};
        std::tuple<double, std::size_t, Effort> best{};
        for (const std::size_t index : tried) {
            const Effort now = datasets[index].effort;
            for (const Effort more : {Effort::Quick, Effort::Thorough}) {
                const double time =
                    (timePerItem[static_cast<int>(more)] - timePerItem[static_cast<int>(now)]) *
                    static_cast<double>(datasets[index].size);
                if (time > 0) {
                    best = std::max(best, {(bytes(index, now) - bytes(index, more)) / time, index, more});
                }
            }
        }
        const auto [saving, index, effort] = best;
        if (saving == 0) {
            break;
        }
        excess -= bytes(index, datasets[index].effort) - bytes(index, effort);
        datasets[index].effort = effort;
    }
}

} // namespace

std::uint64_t DatasetSource::chunkItems() const {
    return std::clamp<std::uint64_t>(size, 1, kind == DatasetKind::RowEnds ? rowEndsPerChunk : itemsPerChunk);
}

std::uint64_t DatasetSource::chunkCount() const {
    return divideUp(size, chunkItems());
}

void chooseEfforts(std::span<DatasetSource> datasets, const RunControl& control) {
    constexpr std::uint64_t smallSample = 4;
    constexpr std::uint64_t largeSample = 48;
    chooseBySample(datasets, smallSample, control);
    // One odd chunk must not make a long dataset slow.
    if (std::ranges::any_of(datasets, [](const DatasetSource& dataset) {
            return dataset.effort != Effort::Tailored &&
                   dataset.chunkCount() > 4 * smallSample * chunksPerSampled;
        })) {
        chooseBySample(datasets, largeSample, control);
    }
}

void encodeChunks(std::span<const DatasetSource> datasets, CardEncoder* card,
                  const std::function<void(const EncodedChunk&)>& store, const RunControl& control) {
    std::vector<EncodedChunk> chunks = planChunks(datasets, UINT64_MAX);
    const auto storeAndReport = [&, count = chunks.size(),
                                 done = std::make_shared<double>(0)](const EncodedChunk& chunk) {
        store(chunk);
        control.advance(++*done / static_cast<double>(count));
    };
    if (card != nullptr) {
        const std::vector<std::uint64_t> taken = offerToCard(datasets, *card);
        if (std::erase_if(chunks, [&](const EncodedChunk& chunk) {
                return chunk.firstItem < taken[chunk.dataset];
            }) > 0) {
            storeFromCard(datasets, *card, storeAndReport);
        }
    }
    // Columns are slow to encode and values slow to write, so they take turns.
    std::ranges::stable_sort(chunks, {}, [&](const EncodedChunk& chunk) {
        return static_cast<double>(chunk.firstItem) / static_cast<double>(datasets[chunk.dataset].size);
    });
    encodePlanned(datasets, chunks, storeAndReport, {control.stop, {}});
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
