#pragma once

#include "engine/base/coding/state_code.h"
#include "engine/base/team.h"

namespace apr::coding {

/// Writes the literals of a zstd block, in four Huffman coded quarters (RFC 8878, sections 3.1.1.3.1, 4.2).
class LiteralCoder {
public:
    /// Returns the end, which is at most `count` + 3 bytes from `out`. A few hundred more may be overwritten.
    template <class Team>
    APR_HOST_DEVICE std::uint8_t* write(const Team& team, const std::uint8_t* literals, int count,
                                        std::uint8_t* out) {
        const int quarter = (count + 3) / 4;
        const bool isNoise = looksEvenlySpread(team, literals, count);
        if (!isNoise) {
            countBytes(team, literals, count, quarter);
            sortByCount(team);
        }
        if (team.lane == 0) {
            m_coded = !isNoise && count >= fewestToCode && m_used > 1 && prepare(count, out);
        }
        team.sync();
        if (!m_coded) {
            const bool allEqual = !isNoise && m_used == 1;
            if (team.lane == 0) {
                putBytes(out, (allEqual ? 1 : 0) | 3 << 2 | count << 4, 3);
            }
            const int kept = allEqual ? 1 : count;
            for (int i = team.lane; i < kept; i += team.size) {
                out[3 + i] = literals[i];
            }
            return out + 3 + kept;
        }
        for (int part = team.lane; part < 4; part += team.size) {
            encode(literals + std::ptrdiff_t{part} * quarter, part < 3 ? quarter : count - 3 * quarter,
                   out + m_starts[part]);
        }
        return out + m_starts[4];
    }

private:
    static constexpr int symbols = 256;
    static constexpr int longestCode = 11;
    static constexpr int fewestToCode = 64;
    static constexpr int headerBytes = 5;

    /// Whether a sample shows that coding would save less than it must, as in the lowest bytes of noisy
    /// values.
    template <class Team>
    APR_HOST_DEVICE bool looksEvenlySpread(const Team& team, const std::uint8_t* literals, int count) {
        constexpr int sampled = 2048;
        if (count < 8 * sampled) {
            return false;
        }
        unsigned* const counts = m_counts[0];
        forEachIndex(team, symbols, [=](std::ptrdiff_t symbol) { counts[symbol] = 0; });
        team.sync();
        for (int i = team.lane, stride = (count / sampled - 1) | 1; i < sampled; i += team.size) {
            team.increment(counts[literals[std::ptrdiff_t{i} * stride]]);
        }
        team.sync();
        int equalPairs = 0;
        forEachIndex(team, symbols, [&](std::ptrdiff_t symbol) {
            equalPairs += static_cast<int>(counts[symbol] * (counts[symbol] - 1));
        });
        equalPairs = sumOfLanes(team, equalPairs);
        team.sync();
        // A tenth more pairs than by chance stands for a saving of about one byte in 128.
        constexpr int byChance = sampled * sampled / symbols;
        return equalPairs < byChance + byChance / 10;
    }

    template <class Team>
    APR_HOST_DEVICE void countBytes(const Team& team, const std::uint8_t* literals, int count, int quarter) {
        for (int symbol = team.lane; symbol < symbols; symbol += team.size) {
            for (auto& counts : m_counts) {
                counts[symbol] = 0;
            }
        }
        team.sync();
        // Side by side, as equal bytes in a row would wait for one another.
        const int shortest = count > 3 * quarter ? count - 3 * quarter : 0;
        for (int i = team.lane; i < shortest; i += team.size) {
            APR_UNROLL_BY(4)
            for (int part = 0; part < 4; ++part) {
                team.increment(m_counts[part][literals[part * quarter + i]]);
            }
        }
        for (int i = shortest + team.lane; i < quarter; i += team.size) {
            for (int part = 0; part * quarter + i < count; ++part) {
                team.increment(m_counts[part][literals[part * quarter + i]]);
            }
        }
        team.sync();
    }

    template <class Team>
    APR_HOST_DEVICE void sortByCount(const Team& team) {
        int* const keys = m_nodeCounts;
        if (team.lane == 0) {
            int used = 0;
            for (int symbol = 0; symbol < symbols; ++symbol) {
                const unsigned count =
                    m_counts[0][symbol] + m_counts[1][symbol] + m_counts[2][symbol] + m_counts[3][symbol];
                keys[used] = static_cast<int>(count * symbols) + symbol;
                used += count > 0 ? 1 : 0;
            }
            m_used = used;
        }
        team.sync();
        const int used = m_used;
        for (int i = team.lane; i < used; i += team.size) {
            int rank = 0;
            for (int other = 0; other < used; ++other) {
                rank += keys[other] < keys[i] ? 1 : 0;
            }
            m_sorted[rank] = keys[i];
        }
        team.sync();
    }

    /// Huffman's tree, with each count raised to `least`. Returns the longest length.
    APR_HOST_DEVICE int findLengths(int least) {
        const auto leafCount = [&](int leaf) {
            return m_sorted[leaf] / symbols > least ? m_sorted[leaf] / symbols : least;
        };
        int leaf = 0;
        int child = 0;
        for (int node = 0; node < m_used - 1; ++node) {
            m_nodeCounts[node] = 0;
            for (int side = 0; side < 2; ++side) {
                const bool takesLeaf =
                    leaf < m_used && (child == node || leafCount(leaf) <= m_nodeCounts[child]);
                m_nodeCounts[node] += takesLeaf ? leafCount(leaf) : m_nodeCounts[child];
                (takesLeaf ? m_leafParents[leaf++] : m_nodeParents[child++]) =
                    static_cast<std::uint8_t>(node);
            }
        }
        int* const depths = m_nodeCounts;
        depths[m_used - 2] = 0;
        for (int node = m_used - 3; node >= 0; --node) {
            depths[node] = depths[m_nodeParents[node]] + 1;
        }
        for (leaf = 0; leaf < m_used; ++leaf) {
            m_lengths[m_sorted[leaf] % symbols] = static_cast<std::uint8_t>(depths[m_leafParents[leaf]] + 1);
        }
        return depths[m_leafParents[0]] + 1;
    }

    /// The longest codes are the lowest, and those of one length ascend with their symbols.
    APR_HOST_DEVICE void assignCodes(int longest) {
        int* const next = m_nodeCounts;
        for (int length = 0; length <= longest; ++length) {
            next[length] = 0;
        }
        for (const int length : m_lengths) {
            ++next[length];
        }
        for (int length = longest, code = 0; length > 0; --length) {
            const int count = next[length];
            next[length] = code;
            code = (code + count) / 2;
        }
        for (int symbol = 0; symbol < symbols; ++symbol) {
            m_codes[symbol] = static_cast<std::uint16_t>(next[m_lengths[symbol]]++);
        }
    }

    /// Returns the end, or null if the format has no way to describe these lengths.
    APR_HOST_DEVICE std::uint8_t* describe(int longest, std::uint8_t* out) {
        constexpr int mostPlainWeights = 128;
        // The last symbol's weight follows from the others.
        int count = symbols - 1;
        while (m_lengths[count] == 0) {
            --count;
        }
        const auto weightOf = [&](int symbol) {
            return symbol < count && m_lengths[symbol] > 0 ? longest + 1 - m_lengths[symbol] : 0;
        };
        if (count <= mostPlainWeights) {
            *out++ = static_cast<std::uint8_t>(127 + count);
            for (int symbol = 0; symbol < count; symbol += 2) {
                *out++ = static_cast<std::uint8_t>(weightOf(symbol) << 4 | weightOf(symbol + 1));
            }
            return out;
        }
        unsigned weights[StateCode::mostSymbols] = {};
        for (int symbol = 0; symbol < count; ++symbol) {
            ++weights[weightOf(symbol)];
        }
        m_weightCode.build(weights, count, 6);
        BitWriter bits(m_weightCode.describe(out + 1));
        // Even and odd symbols have a state each.
        unsigned states[2] = {};
        for (int symbol = count - 1; symbol >= 0; --symbol) {
            if (symbol >= count - 2) {
                states[symbol % 2] = m_weightCode.firstState(weightOf(symbol));
            } else {
                m_weightCode.encode(weightOf(symbol), states[symbol % 2], bits);
                bits.flush();
            }
        }
        m_weightCode.finish(states[1], bits);
        m_weightCode.finish(states[0], bits);
        std::uint8_t* const end = bits.finishWithMark();
        *out = static_cast<std::uint8_t>(end - out - 1);
        return m_weightCode.hasOneSymbol() || end - out > mostPlainWeights ? nullptr : end;
    }

    /// Writes all that comes before the quarters, unless coding does not pay.
    APR_HOST_DEVICE bool prepare(int count, std::uint8_t* out) {
        for (std::uint8_t& length : m_lengths) {
            length = 0;
        }
        int longest = findLengths(0);
        for (int least = (count >> (longestCode + 1)) + 1; longest > longestCode; least += least / 2 + 1) {
            longest = findLengths(least);
        }
        assignCodes(longest);
        std::uint8_t* sizes = describe(longest, out + headerBytes);
        if (sizes == nullptr) {
            return false;
        }
        m_starts[0] = static_cast<int>(sizes - out) + 3 * 2;
        for (int part = 0; part < 4; ++part) {
            unsigned bits = 0;
            for (int symbol = 0; symbol < symbols; ++symbol) {
                bits += m_counts[part][symbol] * m_lengths[symbol];
            }
            m_starts[part + 1] = m_starts[part] + static_cast<int>(bits / 8 + 1);
            sizes = putBytes(sizes, bits / 8 + 1, part < 3 ? 2 : 0);
        }
        const std::uint64_t codedBytes = m_starts[4] - headerBytes;
        putBytes(out, 2 | 3 << 2 | count << 4 | codedBytes << 22, headerBytes);
        // Bytes that are left as they are cost readers no time.
        return m_starts[4] < count - count / 128;
    }

    APR_HOST_DEVICE void encode(const std::uint8_t* __restrict literals, int count,
                                std::uint8_t* __restrict out) const {
        constexpr int atOnce = 5;
        BitWriter bits(out);
        for (; count >= atOnce; count -= atOnce) {
            APR_UNROLL_BY(5)
            for (int i = 1; i <= atOnce; ++i) {
                bits.add(m_codes[literals[count - i]], m_lengths[literals[count - i]]);
            }
            bits.flush();
        }
        while (count-- > 0) {
            bits.add(m_codes[literals[count]], m_lengths[literals[count]]);
        }
        bits.finishWithMark();
    }

    // Nothing is initialised, so that it can lie in a card's shared memory.
    unsigned m_counts[4][symbols];
    /// The symbols that occur, rarest first, each as its count × 256 + itself.
    int m_sorted[symbols];
    int m_used;
    int m_nodeCounts[symbols];
    std::uint8_t m_leafParents[symbols];
    std::uint8_t m_nodeParents[symbols];
    std::uint8_t m_lengths[symbols];
    std::uint16_t m_codes[symbols];
    StateCode m_weightCode;
    /// Of the quarters and of their end, counted from the section's start.
    int m_starts[5];
    bool m_coded;
};

} // namespace apr::coding
