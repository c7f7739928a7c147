#include "engine/compute/pipeline/card_encoding.h"

#include "engine/compute/pipeline/cell_store.h"
#include "engine/compute/steps/step.h"

#include <bit>

namespace apr {
namespace {

/// A warp takes milliseconds for a stream, so the card needs many at once to beat the CPU.
constexpr std::uint64_t fewestChunks = 32;
constexpr std::size_t mostStreams = 4096;
/// The frames of this size are written while the next ones are fetched.
constexpr std::uint64_t windowBytes = std::uint64_t{3} << 20;
/// With its headers, a stream that does not compress takes less than this.
constexpr std::size_t mostStreamBytes = coding::streamBytes + 256;

/// Encodes a group of chunks at a time, and hands it over in windows.
class Encoder final : public CardEncoder {
public:
    explicit Encoder(Backend& card) : m_card(card) {}

    bool begin(const ChunksToEncode& chunks) override {
        m_store = dynamic_cast<const CellStore*>(chunks.cells);
        if (m_store == nullptr || !m_store->isOnCard() || chunks.count < fewestChunks) {
            return false;
        }
        m_chunks = chunks;
        m_groupEnd = m_handedOver = 0;
        if (m_streams == 0) {
            allocate(chunks.count * chunks.itemBytes);
        }
        return m_bytes && m_buffers && m_sizes && m_cardChecksums &&
               m_streams / chunks.itemBytes >= fewestChunks;
    }

    bool next(EncodedChunks& out) override {
        if (m_handedOver == m_chunks.count) {
            return false;
        }
        if (m_handedOver == m_groupEnd) {
            encodeGroup();
        }
        const auto endOf = [&](std::uint64_t chunk) {
            return m_ends[(chunk - m_groupBegin) * m_chunks.itemBytes];
        };
        const std::uint64_t first = endOf(m_handedOver);
        out.chunks.clear();
        for (; m_handedOver < m_groupEnd && endOf(m_handedOver) - first < windowBytes; ++m_handedOver) {
            out.chunks.push_back({endOf(m_handedOver + 1) - first, m_checksums[m_handedOver - m_groupBegin]});
        }
        out.bytes.resize(windowBytes + m_chunks.searches.size() * mostStreamBytes);
        m_card.download(m_bytes.get() + first, out.chunks.back().end, out.bytes.data());
        return true;
    }

private:
    /// Sizes are powers of two, so that the next stack finds its buffers ready.
    void allocate(std::size_t streams) {
        const std::size_t affordable =
            m_card.limits().deviceBytes / 4 / (sizeof(coding::StreamBuffers) + mostStreamBytes);
        m_streams = std::min({std::bit_ceil(streams), mostStreams, std::bit_floor(affordable | 1)});
        m_bytes = m_card.tryAllocate(m_streams * mostStreamBytes);
        m_buffers = m_card.tryAllocate(m_streams * sizeof(coding::StreamBuffers));
        m_sizes = m_card.tryAllocate(m_streams * sizeof(std::uint64_t));
        m_cardChecksums = m_card.tryAllocate(m_streams * sizeof(std::uint32_t));
    }

    void encodeGroup() {
        const std::uint64_t count = std::min(m_chunks.count - m_groupEnd, m_streams / m_chunks.itemBytes);
        m_groupBegin = std::exchange(m_groupEnd, m_groupEnd + count);
        m_store->gatherOnCard(m_chunks.channel, m_groupBegin * coding::streamBytes,
                              count * coding::streamBytes, m_bytes.get());
        const ChunkStreams streams{static_cast<int>(count), static_cast<int>(m_chunks.itemBytes),
                                   static_cast<int>(m_chunks.headerBytes),
                                   reinterpret_cast<coding::StreamBuffers*>(m_buffers.get()),
                                   reinterpret_cast<std::uint64_t*>(m_sizes.get())};
        auto* const bytes = reinterpret_cast<std::uint8_t*>(m_bytes.get());
        m_card.run(EncodeStreams{streams, bytes, m_chunks.searches,
                                 reinterpret_cast<std::uint32_t*>(m_cardChecksums.get())});
        m_card.run(AccumulateCounts{streams.sizes, streams.taskCount()});
        m_card.run(GatherFrames{streams, bytes});
        m_ends.assign(streams.taskCount() + 1, 0);
        m_card.download(streams.sizes, streams.taskCount() * sizeof(std::uint64_t), &m_ends[1]);
        m_checksums.resize(count);
        m_card.download(m_cardChecksums.get(), count * sizeof(std::uint32_t), m_checksums.data());
    }

    Backend& m_card;
    std::size_t m_streams = 0;
    /// The items of a group, and then its frames.
    BackendMemory m_bytes;
    BackendMemory m_buffers;
    BackendMemory m_sizes;
    BackendMemory m_cardChecksums;

    const CellStore* m_store = nullptr;
    ChunksToEncode m_chunks;
    std::uint64_t m_groupBegin = 0;
    std::uint64_t m_groupEnd = 0;
    std::uint64_t m_handedOver = 0;
    /// Of the group: 0 and the end of each stream, and a checksum for each chunk.
    std::vector<std::uint64_t> m_ends;
    std::vector<std::uint32_t> m_checksums;
};

} // namespace

std::unique_ptr<CardEncoder> makeCardEncoder(Backend& card) {
    return std::make_unique<Encoder>(card);
}

} // namespace apr
