#pragma once

#include "engine/base/card_encoder.h"
#include "engine/base/coding/literal_coder.h"
#include "engine/base/coding/match_finders.h"

// A zstd encoder for the bytes of particles, which a card can run too. It is as quick as it is because it is
// told what repeats in them. Anything else goes to libzstd, which also decodes all of it.
namespace apr::coding {

/// The large buffers for one stream.
struct alignas(16) StreamBuffers {
    static constexpr int mostMatches = streamBytes / shortestMatch;

    std::uint8_t stream[streamBytes + slackBytes];
    std::uint8_t literals[streamBytes + slackBytes];
    Match matches[mostMatches];
    /// A match takes at most twice the bytes that it stands for.
    std::uint8_t frame[2 * streamBytes + 1024];
};

/// The lower half of XXH64, with which a frame lets every reader notice damage.
APR_HOST_DEVICE std::uint32_t frameChecksum(const std::uint8_t* stream) {
    constexpr std::uint64_t prime1 = 0x9E3779B185EBCA87;
    constexpr std::uint64_t prime2 = 0xC2B2AE3D27D4EB4F;
    constexpr std::uint64_t prime3 = 0x165667B19E3779F9;
    constexpr std::uint64_t prime4 = 0x85EBCA77C2B2AE63;
    const auto rotated = [](std::uint64_t bits, int count) { return bits << count | bits >> (64 - count); };
    const auto mixed = [&](std::uint64_t sum, std::uint64_t word) {
        return rotated(sum + word * prime2, 31) * prime1;
    };
    std::uint64_t a = prime1 + prime2;
    std::uint64_t b = prime2;
    std::uint64_t c = 0;
    std::uint64_t d = 0 - prime1;
    const auto* bytes = static_cast<const std::uint8_t*>(__builtin_assume_aligned(stream, 16));
    for (int at = 0; at < streamBytes; at += 32) {
        a = mixed(a, eightBytesAt(bytes + at));
        b = mixed(b, eightBytesAt(bytes + at + 8));
        c = mixed(c, eightBytesAt(bytes + at + 16));
        d = mixed(d, eightBytesAt(bytes + at + 24));
    }
    const auto joined = [&](std::uint64_t hash, std::uint64_t sum) {
        return (hash ^ mixed(0, sum)) * prime1 + prime4;
    };
    std::uint64_t hash = rotated(a, 1) + rotated(b, 7) + rotated(c, 12) + rotated(d, 18);
    hash = joined(joined(joined(joined(hash, a), b), c), d) + streamBytes;
    hash = (hash ^ hash >> 33) * prime2;
    hash = (hash ^ hash >> 29) * prime3;
    return static_cast<std::uint32_t>(hash ^ hash >> 32);
}

/// The small tables for one stream, which are needed one after the other.
union StreamEncoder {
    /// Makes `buffers.frame` a zstd frame of `buffers.stream`, and returns its size, which is never that of
    /// the stream: Blosc would take it to be uncompressed.
    template <class Team>
    APR_HOST_DEVICE int encode(const Team& team, StreamBuffers& buffers, Search search) {
        constexpr int frameHeaderBytes = 9;
        constexpr int blockHeaderBytes = 3;
        constexpr int checksumBytes = 4;
        MatchList<Team> list(team, buffers.stream, buffers.matches, buffers.literals);
        if (search == Search::Runs) {
            runs.find(team, buffers.stream, list);
        } else if (search == Search::Repeats) {
            repeats.find(team, buffers.stream, list);
        }
        if (list.count() > 0) {
            list.takeLiterals(streamBytes);
        }
        team.sync();
        const int matchCount = list.count();
        const int literalCount = matchCount > 0 ? list.literalCount() : streamBytes;
        std::uint8_t* const block = buffers.frame + frameHeaderBytes + blockHeaderBytes;
        std::uint8_t* end =
            literalCoder.write(team, matchCount > 0 ? buffers.literals : buffers.stream, literalCount, block);
        team.sync();
        end = matchCoder.write(team, buffers.matches, matchCount, end);
        team.sync();
        int blockBytes = sumOfLanes(team, team.lane == 0 ? static_cast<int>(end - block) : 0);
        const bool isCompressed =
            blockBytes + frameHeaderBytes + blockHeaderBytes + checksumBytes < streamBytes;
        if (!isCompressed) {
            for (int i = team.lane; i < streamBytes; i += team.size) {
                block[i] = buffers.stream[i];
            }
            blockBytes = streamBytes;
        }
        if (team.lane == 0) {
            constexpr std::uint64_t magic = 0xFD2FB528;
            // One segment, whose size follows in four bytes, with a checksum.
            constexpr std::uint64_t description = 0xA4;
            end = putBytes(putBytes(buffers.frame, magic | description << 32, 5), streamBytes, 4);
            putBytes(end, 1 | (isCompressed ? 2 << 1 : 0) | blockBytes << 3, blockHeaderBytes);
            putBytes(block + blockBytes, frameChecksum(buffers.stream), checksumBytes);
        }
        team.sync();
        return frameHeaderBytes + blockHeaderBytes + blockBytes + checksumBytes;
    }

    RunFinder runs;
    RepeatFinder repeats;
    LiteralCoder literalCoder;
    MatchCoder matchCoder;
};

} // namespace apr::coding
