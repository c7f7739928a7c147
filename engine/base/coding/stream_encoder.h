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
APR_HOST_DEVICE std::uint32_t frameChecksum(const std::uint8_t* content, int count) {
    constexpr std::uint64_t prime1 = 0x9E3779B185EBCA87;
    constexpr std::uint64_t prime2 = 0xC2B2AE3D27D4EB4F;
    constexpr std::uint64_t prime3 = 0x165667B19E3779F9;
    constexpr std::uint64_t prime4 = 0x85EBCA77C2B2AE63;
    const auto rotated = [](std::uint64_t bits, int shift) { return bits << shift | bits >> (64 - shift); };
    const auto mixed = [&](std::uint64_t sum, std::uint64_t word) {
        return rotated(sum + word * prime2, 31) * prime1;
    };
    std::uint64_t a = prime1 + prime2;
    std::uint64_t b = prime2;
    std::uint64_t c = 0;
    std::uint64_t d = 0 - prime1;
    const auto* bytes = static_cast<const std::uint8_t*>(__builtin_assume_aligned(content, 16));
    for (int at = 0; at < count; at += 32) {
        a = mixed(a, eightBytesAt(bytes + at));
        b = mixed(b, eightBytesAt(bytes + at + 8));
        c = mixed(c, eightBytesAt(bytes + at + 16));
        d = mixed(d, eightBytesAt(bytes + at + 24));
    }
    const auto joined = [&](std::uint64_t hash, std::uint64_t sum) {
        return (hash ^ mixed(0, sum)) * prime1 + prime4;
    };
    std::uint64_t hash = rotated(a, 1) + rotated(b, 7) + rotated(c, 12) + rotated(d, 18);
    hash = joined(joined(joined(joined(hash, a), b), c), d) + count;
    hash = (hash ^ hash >> 33) * prime2;
    hash = (hash ^ hash >> 29) * prime3;
    return static_cast<std::uint32_t>(hash ^ hash >> 32);
}

/// The small tables for one stream, which are needed one after the other.
template <int TeamSize>
union StreamEncoder {
    /// Fills `buffers.frame` with the zstd frames of `buffers.stream`, and returns their size, which is never
    /// that of the stream: Blosc would take it to be uncompressed.
    template <class Team>
    APR_HOST_DEVICE int encode(const Team& team, StreamBuffers& buffers, Search search) {
        const int count = search == Search::Repeats ? streamBytes : partBytes;
        int size = 0;
        for (int first = 0; first < streamBytes; first += count) {
            size += writeFrame(team, buffers.stream + first, count, search, buffers, buffers.frame + size);
        }
        return size;
    }

    /// Returns its size.
    template <class Team>
    APR_HOST_DEVICE int writeFrame(const Team& team, const std::uint8_t* content, int count, Search search,
                                   StreamBuffers& buffers, std::uint8_t* frame) {
        constexpr int frameHeaderBytes = 9;
        constexpr int blockHeaderBytes = 3;
        constexpr int checksumBytes = 4;
        constexpr int addedBytes = frameHeaderBytes + blockHeaderBytes + checksumBytes;
        MatchList<Team> list(team, content, buffers.matches, buffers.literals);
        if (search == Search::Runs) {
            runs.find(team, content, list);
        } else if (search == Search::Repeats) {
            repeats.find(team, content, list);
        }
        if (list.count() > 0) {
            list.takeLiterals(count);
        }
        team.sync();
        const int matchCount = list.count();
        const int literalCount = matchCount > 0 ? list.literalCount() : count;
        std::uint8_t* const block = frame + frameHeaderBytes + blockHeaderBytes;
        std::uint8_t* end =
            literalCoder.write(team, matchCount > 0 ? buffers.literals : content, literalCount, block);
        team.sync();
        end = matchCoder.write(team, buffers.matches, matchCount, end);
        team.sync();
        int blockBytes = sumOfLanes(team, team.lane == 0 ? static_cast<int>(end - block) : 0);
        // One compressed frame is then enough to make all of them together shorter than the stream.
        const bool isCompressed = blockBytes + streamBytes / count * addedBytes < count;
        if (!isCompressed) {
            for (int i = team.lane; i < count; i += team.size) {
                block[i] = content[i];
            }
            blockBytes = count;
        }
        if (team.lane == 0) {
            constexpr std::uint64_t magic = 0xFD2FB528;
            // One segment, whose size follows in four bytes, with a checksum.
            constexpr std::uint64_t description = 0xA4;
            end = putBytes(putBytes(frame, magic | description << 32, 5), count, 4);
            putBytes(end, 1 | (isCompressed ? 2 << 1 : 0) | blockBytes << 3, blockHeaderBytes);
            putBytes(block + blockBytes, frameChecksum(content, count), checksumBytes);
        }
        team.sync();
        return addedBytes + blockBytes;
    }

    RunFinder runs;
    RepeatFinder<TeamSize> repeats;
    LiteralCoder literalCoder;
    MatchCoder matchCoder;
};

} // namespace apr::coding
