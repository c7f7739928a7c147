#include "engine/compute/pipeline/card_encoding.h"

#include "engine/compute/pipeline/cell_store.h"
#include "engine/compute/steps/step.h"

#include <bit>
#include <deque>

namespace apr {
namespace {

/// A warp takes milliseconds for a stream, so the card needs many at once to beat the CPU.
constexpr std::uint64_t fewestChunks = 32;
constexpr std::size_t mostStreams = 4096;
/// The frames of this size are written while the next ones are fetched.
constexpr std::uint64_t windowBytes = std::uint64_t{3} << 20;
/// With its headers, a stream that does not compress takes less than this.
constexpr std::size_t mostStreamBytes = coding::streamBytes + 256;

/// Encodes a group of chunks at a time, while the group before is handed over in windows.
class Encoder final : public CardEncoder {
public:
    explicit Encoder(Backend& card) : m_card(card) {}

    bool add(const ChunksToEncode& chunks) override {
        const auto* store = dynamic_cast<const CellStore*>(chunks.cells);
        if (store == nullptr || !store->isOnCard() || chunks.count < fewestChunks) {
            return false;
        }
        if (m_streams == 0) {
            allocate(chunks.count * chunks.itemBytes);
        }
        const std::uint64_t atOnce = m_streams / chunks.itemBytes;
        if (!m_encoding || !m_handedOver || !m_buffers || !m_sizes || !m_cardChecksums ||
            atOnce < fewestChunks) {
            return false;
        }
        for (std::uint64_t first = 0; first < chunks.count; first += atOnce) {
            m_waiting.push_back({chunks, store, first, std::min(atOnce, chunks.count - first)});
        }
        return true;
    }

    bool next(EncodedChunks& out) override {
        if (m_chunk == m_group.count) {
            if (m_waiting.empty()) {
                return false;
            }
            takeGroup();
        }
        const auto startOf = [&](std::uint64_t chunk) { return m_ends[chunk * m_group.chunks.itemBytes]; };
        const std::uint64_t first = startOf(m_chunk);
        out.dataset = m_group.chunks.dataset;
        out.firstChunk = m_group.first + m_chunk;
        out.chunks.clear();
        for (; m_chunk < m_group.count && startOf(m_chunk) - first < windowBytes; ++m_chunk) {
            out.chunks.push_back({startOf(m_chunk + 1) - first, m_checksums[m_chunk]});
        }
        out.bytes.resize(windowBytes + m_group.chunks.searches.size() * mostStreamBytes);
        m_card.downloadBesideSteps(m_handedOver.get() + first, out.chunks.back().end, out.bytes.data());
        return true;
    }

private:
    struct Group {
        ChunksToEncode chunks;
        const CellStore* store = nullptr;
        std::uint64_t first = 0;
        std::uint64_t count = 0;
    };

    /// Sizes are powers of two, so that the next stack finds its buffers ready.
    void allocate(std::size_t streams) {
        const std::size_t affordable =
            m_card.limits().deviceBytes / 4 / (sizeof(coding::StreamBuffers) + 2 * mostStreamBytes);
        m_streams = std::min({std::bit_ceil(streams), mostStreams, std::bit_floor(affordable | 1)});
        m_encoding = m_card.tryAllocate(m_streams * mostStreamBytes);
        m_handedOver = m_card.tryAllocate(m_streams * mostStreamBytes);
        m_buffers = m_card.tryAllocate(m_streams * sizeof(coding::StreamBuffers));
        m_sizes = m_card.tryAllocate(m_streams * sizeof(std::uint64_t));
        m_cardChecksums = m_card.tryAllocate(m_streams * sizeof(std::uint32_t));
    }

    void startEncoding(const Group& group) {
        const ChunksToEncode& chunks = group.chunks;
        group.store->gatherOnCard(chunks.channel, group.first * coding::streamBytes,
                                  group.count * coding::streamBytes, m_encoding.get());
        const ChunkStreams streams{static_cast<int>(group.count), static_cast<int>(chunks.itemBytes),
                                   static_cast<int>(chunks.headerBytes),
                                   reinterpret_cast<coding::StreamBuffers*>(m_buffers.get()),
                                   reinterpret_cast<std::uint64_t*>(m_sizes.get())};
        auto* const bytes = reinterpret_cast<std::uint8_t*>(m_encoding.get());
        m_card.run(EncodeStreams{streams, bytes, chunks.searches,
                                 reinterpret_cast<std::uint32_t*>(m_cardChecksums.get())});
        m_card.run(AccumulateCounts{streams.sizes, streams.taskCount()});
        m_card.run(GatherFrames{streams, bytes});
    }

    void takeGroup() {
        if (m_group.count == 0) {
            startEncoding(m_waiting.front());
        }
        m_group = m_waiting.front();
        m_waiting.pop_front();
        m_chunk = 0;
        m_ends.assign(m_group.count * m_group.chunks.itemBytes + 1, 0);
        m_card.download(m_sizes.get(), (m_ends.size() - 1) * sizeof(std::uint64_t), &m_ends[1]);
        m_checksums.resize(m_group.count);
        m_card.download(m_cardChecksums.get(), m_group.count * sizeof(std::uint32_t), m_checksums.data());
        std::swap(m_encoding, m_handedOver);
        if (!m_waiting.empty()) {
            startEncoding(m_waiting.front());
        }
    }

    Backend& m_card;
    std::size_t m_streams = 0;
    /// The items of the next group and then its frames, and the frames of this group.
    BackendMemory m_encoding;
    BackendMemory m_handedOver;
    BackendMemory m_buffers;
    BackendMemory m_sizes;
    BackendMemory m_cardChecksums;

    std::deque<Group> m_waiting;
    Group m_group;
    /// Of the group: the next chunk, 0 and the end of each stream, and a checksum for each chunk.
    std::uint64_t m_chunk = 0;
    std::vector<std::uint64_t> m_ends;
    std::vector<std::uint32_t> m_checksums;
};

} // namespace

std::unique_ptr<CardEncoder> makeCardEncoder(Backend& card) {
    return std::make_unique<Encoder>(card);
}

} // namespace apr
