#pragma once

#include "engine/base/coding/match_coder.h"
#include "engine/base/team.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace apr::coding {

/// One byte of each item of a chunk: the most that a zstd block holds.
inline constexpr int streamBytes = 1 << 17;
/// Where no repeats are looked for, each part of a stream is a frame, which a reader can decode alone.
inline constexpr int partBytes = 1 << 15;
/// Every buffer has this much room after its last byte, for reading and writing in whole words.
inline constexpr int slackBytes = 64;
/// Shorter ones cost less as literals.
inline constexpr int shortestMatch = 4;

/// Cuts a stream into matches and the literals between them. All lanes make the same calls.
template <class Team>
class MatchList {
public:
    APR_HOST_DEVICE MatchList(const Team& team, const std::uint8_t* stream, Match* matches,
                              std::uint8_t* literals)
        : m_team(team), m_stream(stream), m_matches(matches), m_literals(literals) {}

    APR_HOST_DEVICE void add(int first, int end, int distance) {
        const auto literals = static_cast<unsigned>(first - m_covered);
        const bool repeats = literals > 0 && distance == m_lastDistance;
        if (m_team.lane == 0) {
            m_matches[m_count] = {literals, static_cast<unsigned>(end - first),
                                  static_cast<unsigned>(repeats ? 1 : distance + 3)};
        }
        ++m_count;
        takeLiterals(first);
        m_covered = end;
        m_lastDistance = distance;
    }

    APR_HOST_DEVICE void takeLiterals(int end) {
        const std::uint8_t* __restrict from = m_stream + m_covered;
        std::uint8_t* __restrict to = m_literals + m_literalCount;
        const int count = end - m_covered;
        if constexpr (Team::size > 1) {
            forEachIndex(m_team, count, [=](std::ptrdiff_t i) { to[i] = from[i]; });
        } else {
            constexpr int atOnce = 32;
            std::memcpy(to, from, atOnce);
            for (int i = atOnce; i < count; i += atOnce) {
                std::memcpy(to + i, from + i, atOnce);
            }
        }
        m_literalCount += count;
    }

    [[nodiscard]] APR_HOST_DEVICE int count() const { return m_count; }
    [[nodiscard]] APR_HOST_DEVICE int literalCount() const { return m_literalCount; }
    /// The end of the last match.
    [[nodiscard]] APR_HOST_DEVICE int covered() const { return m_covered; }

private:
    Team m_team;
    const std::uint8_t* m_stream;
    Match* m_matches;
    std::uint8_t* m_literals;
    int m_count = 0;
    int m_literalCount = 0;
    int m_covered = 0;
    int m_lastDistance = 1;
};

/// Finds the runs of one byte in a part, which is all that repeats in the upper bytes of noisy values.
class RunFinder {
public:
    template <class Team>
    APR_HOST_DEVICE void find(const Team& team, const std::uint8_t* part, MatchList<Team>& list) {
        for (int word = team.lane; word <= words; word += team.size) {
            m_repeats[word] = repeatsFrom(part, 64 * word);
        }
        team.sync();
        int first = 0;
        std::uint64_t startsBefore = 0;
        std::uint64_t inRunBefore = 0;
        for (int word = 0; word < words; ++word) {
            std::uint64_t starts = m_repeats[word];
            for (int i = 1; i < shortestMatch; ++i) {
                starts &= m_repeats[word] >> i | m_repeats[word + 1] << (64 - i);
            }
            std::uint64_t inRun = starts;
            for (int i = 1; i < shortestMatch; ++i) {
                inRun |= starts << i | startsBefore >> (64 - i);
            }
            const std::uint64_t follows = inRun << 1 | inRunBefore >> 63;
            std::uint64_t firsts = inRun & ~follows;
            const int origin = 64 * word;
            // A run that began in an earlier word ends first.
            bool isOpen = inRunBefore >> 63 != 0;
            for (std::uint64_t ends = follows & ~inRun; ends != 0; ends &= ends - 1) {
                first = isOpen ? first : origin + lowestBit(firsts | 1ULL << 63);
                firsts &= firsts - (isOpen ? 0 : 1);
                isOpen = false;
                list.add(first, origin + lowestBit(ends), 1);
            }
            first = firsts != 0 ? origin + lowestBit(firsts) : first;
            startsBefore = starts;
            inRunBefore = inRun;
        }
        team.sync();
        if (inRunBefore >> 63 != 0) {
            list.add(first, partBytes, 1);
        }
    }

private:
    static constexpr int words = partBytes / 64;

    /// A bit for each of 64 bytes, set where it equals the byte before.
    [[nodiscard]] APR_HOST_DEVICE static std::uint64_t repeatsFrom(const std::uint8_t* part, int first) {
        if (first == partBytes) {
            return 0;
        }
        std::uint64_t bits = 0;
#if defined(__SSE2__) && !defined(__CUDA_ARCH__)
        if (first > 0) {
            const auto bytesAt = [=](int i) {
                return _mm_loadu_si128(reinterpret_cast<const __m128i*>(part + first + i));
            };
            for (int i = 0; i < 64; i += 16) {
                bits |=
                    static_cast<std::uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(bytesAt(i), bytesAt(i - 1))))
                    << i;
            }
            return bits;
        }
#endif
        constexpr std::uint64_t lowBits = 0x7F7F7F7F7F7F7F7F;
        std::uint64_t before = first == 0 ? part[0] ^ 1U : part[first - 1];
        APR_UNROLL_BY(8)
        for (int i = 0; i < 64; i += 8) {
            const std::uint64_t bytes = eightBytesAt(part + first + i);
            const std::uint64_t changes = bytes ^ (bytes << 8 | before);
            const std::uint64_t unchanged = ~(((changes & lowBits) + lowBits) | changes | lowBits);
            // The product gathers the top bit of each byte.
            bits |= unchanged * 0x0002040810204081 >> 56 << i;
            before = bytes >> 56;
        }
        return bits;
    }

    std::uint64_t m_repeats[words + 1];
};

/// Finds the stretches that a row of columns shares with earlier rows, by tables of where bytes were seen.
template <int TeamSize>
class RepeatFinder {
public:
    template <class Team>
    APR_HOST_DEVICE void find(const Team& team, const std::uint8_t* stream, MatchList<Team>& list) {
        for (int slot = team.lane; slot < 1 << tableBits; slot += team.size) {
            m_seenAt[0][slot] = m_seenAt[1][slot] = 0;
        }
        team.sync();
        for (int next = 1; next < lastStart;) {
            // Longer strides where nothing repeats.
            const int stride = 1 + (next - list.covered()) / 128;
            const std::uint64_t found = probe(team, stream, next + team.lane * stride);
            if (found == UINT64_MAX) {
                next += team.size * stride;
                continue;
            }
            const auto at = static_cast<int>(found >> 16);
            const int distance = static_cast<std::uint16_t>(found);
            const int end = endOfRepeat(team, stream, at, distance);
            list.add(at, end, distance);
            // What begins earlier in the match is in the tables already. The finest columns come in pairs.
            constexpr int notedPairs = 4;
            APR_UNROLL_BY(4)
            for (int pair = team.lane; pair - team.lane < notedPairs; pair += team.size) {
                const int wanted = end - 2 * (notedPairs - pair);
                const int own = wanted > at && pair < notedPairs ? wanted : at;
                note(team, eightBytesAt(stream + own), own, pair < notedPairs);
            }
            next = end;
        }
    }

private:
    /// Larger tables would halve the number of warps that fit a card.
    static constexpr int tableBits = TeamSize == 1 ? 12 : 11;

    static constexpr int lastStart = streamBytes - 16;

    [[nodiscard]] APR_HOST_DEVICE static int slotOf(std::uint64_t key) {
        return static_cast<int>(key * 0x9E3779B185EBCA87 >> (64 - tableBits));
    }

    /// Each lane tries its own position, and those up to the first that repeats are noted. Returns that
    /// position × 65,536 + its distance, or UINT64_MAX. Lanes miss what repeats among them, so a card's
    /// frames differ a little from the CPU's.
    template <class Team>
    [[nodiscard]] APR_HOST_DEVICE std::uint64_t probe(const Team& team, const std::uint8_t* stream, int at) {
        std::uint64_t bytes = 0;
        std::uint64_t found = UINT64_MAX;
        if (at < lastStart) {
            bytes = eightBytesAt(stream + at);
            // The tables tell 65,535 distances apart.
            const int ofFour = static_cast<std::uint16_t>(at - m_seenAt[0][slotOf(bytes << 32)]);
            const int ofEight = static_cast<std::uint16_t>(at - m_seenAt[1][slotOf(bytes)]);
            const auto differencesAt = [&](int distance) {
                return distance == 0 ? 1 : eightBytesAt(stream + at - distance) ^ bytes;
            };
            const bool eightRepeat = differencesAt(ofEight) == 0;
            if (eightRepeat | (static_cast<std::uint32_t>(differencesAt(ofFour)) == 0)) {
                found = static_cast<std::uint64_t>(at) << 16 | (eightRepeat ? ofEight : ofFour);
            }
        }
        found = team.reduce(found, [](std::uint64_t a, std::uint64_t b) { return a < b ? a : b; });
        team.sync();
        note(team, bytes, at, at < lastStart && static_cast<std::uint64_t>(at) <= found >> 16);
        return found;
    }

    template <class Team>
    APR_HOST_DEVICE void note(const Team& team, std::uint64_t bytes, int at, bool notes) {
        team.storeInOrder(&m_seenAt[0][slotOf(bytes << 32)], static_cast<std::uint16_t>(at), notes);
        team.storeInOrder(&m_seenAt[1][slotOf(bytes)], static_cast<std::uint16_t>(at), notes);
    }

    template <class Team>
    [[nodiscard]] APR_HOST_DEVICE static int endOfRepeat(const Team& team, const std::uint8_t* stream,
                                                         int first, int distance) {
        // Most repeats end within two words, which are compared without a branch.
        const auto equalBytesAt = [=](int at) {
            return zerosBelow(eightBytesAt(stream + at) ^ eightBytesAt(stream + at - distance)) / 8;
        };
        const int inFirst = equalBytesAt(first);
        if (const int length = inFirst + inFirst / 8 * equalBytesAt(first + 8); length < 16) {
            return first + length;
        }
        constexpr int goesOn = 2 * streamBytes;
        for (int at = first + 16 + 8 * team.lane;; at += 8 * team.size) {
            int end = at;
            if (at + 8 <= streamBytes) {
                const std::uint64_t differences =
                    eightBytesAt(stream + at) ^ eightBytesAt(stream + at - distance);
                end = differences != 0 ? at + lowestBit(differences) / 8 : goesOn;
            }
            if (end = team.reduce(end, [](int a, int b) { return a < b ? a : b; }); end != goesOn) {
                return end;
            }
        }
    }

    std::uint16_t m_seenAt[2][1 << tableBits];
};

} // namespace apr::coding
