#pragma once

#include "engine/base/coding/crc.h"
#include "engine/base/coding/stream_encoder.h"
#include "engine/compute/steps/team_step.h"

// The steps with which a card keeps finished particles and compresses them. All but the first are TeamSteps.
namespace apr {

struct CopyBytes {
    const std::byte* source;
    std::byte* destination;
    std::size_t bytes;
};

/// The streams of whole chunks, numbered by chunk and then by the byte of an item. Each is a task.
struct ChunkStreams {
    static constexpr int lengthBytes = 4;

    int chunkCount;
    int itemBytes;
    /// See ChunksToEncode.
    int headerBytes;
    coding::StreamBuffers* buffers;
    /// For each stream, what it takes in the output, with its length and its chunk's header.
    std::uint64_t* sizes;

    [[nodiscard]] static int taskSize() { return coding::streamBytes; }
    [[nodiscard]] std::int64_t taskCount() const { return std::int64_t{chunkCount} * itemBytes; }
    [[nodiscard]] APR_HOST_DEVICE int bytesBefore(int stream) const {
        return lengthBytes + (stream % itemBytes == 0 ? headerBytes : 0);
    }
};

/// Sets the frame and the size of each stream, and the checksum of each chunk.
struct EncodeStreams : ChunkStreams {
    template <int TeamSize>
    using Scratch = coding::StreamEncoder<TeamSize>;

    const std::uint8_t* items;
    std::array<Search, 4> searches;
    std::uint32_t* checksums;

    template <class Team>
    APR_HOST_DEVICE void run(const Team& team, int stream, Scratch<Team::size>& encoder) const {
        const int chunk = stream / itemBytes;
        const int byte = stream % itemBytes;
        const std::uint8_t* __restrict first = items + std::int64_t{chunk} * coding::streamBytes * itemBytes;
        std::uint8_t* __restrict picked = buffers[stream].stream;
        forEachIndex(team, coding::streamBytes,
                     [=, stride = itemBytes](std::ptrdiff_t i) { picked[i] = first[i * stride + byte]; });
        team.sync();
        const int size = encoder.encode(team, buffers[stream], searches[byte]);
        if (team.lane == 0) {
            sizes[stream] = bytesBefore(stream) + size;
        }
        // The highest bytes are the quickest to encode.
        if (byte == itemBytes - 1) {
            const std::uint32_t checksum = coding::crcOfWords(
                team, reinterpret_cast<const std::uint32_t*>(first), coding::streamBytes / 4 * itemBytes);
            if (team.lane == 0) {
                checksums[chunk] = checksum;
            }
        }
    }
};

/// Lines the frames up as EncodedChunks has them, once their sizes have become running totals.
struct GatherFrames : ChunkStreams {
    template <int>
    using Scratch = NoScratch;

    std::uint8_t* out;

    template <class Team>
    APR_HOST_DEVICE void run(const Team& team, int stream, NoScratch& /*scratch*/) const {
        const std::uint64_t begin = (stream > 0 ? sizes[stream - 1] : 0) + bytesBefore(stream);
        const auto length = static_cast<int>(sizes[stream] - begin);
        const std::uint8_t* __restrict frame = buffers[stream].frame;
        std::uint8_t* __restrict to = out + begin;
        if (team.lane == 0) {
            coding::putBytes(to - lengthBytes, length, lengthBytes);
        }
        forEachIndex(team, length, [=](std::ptrdiff_t i) { to[i] = frame[i]; });
    }
};

} // namespace apr
