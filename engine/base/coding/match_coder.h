#pragma once

#include "engine/base/coding/state_code.h"

namespace apr::coding {

/// Some literals, and then bytes that repeat those `distance` before them. zstd calls it a sequence.
struct Match {
    std::uint32_t literals;
    std::uint32_t length;
    /// The distance + 3, or 1 for the same distance as the match before, which needs a literal between them.
    std::uint32_t distanceCode;
};

/// Writes the matches of a zstd block (RFC 8878, section 3.1.1.3.2).
class MatchCoder {
public:
    /// Only lane 0 gets the end. It is at most 300 bytes, and 8 for each match, from `out`.
    template <class Team>
    APR_HOST_DEVICE std::uint8_t* write(const Team& team, const Match* matches, int count,
                                        std::uint8_t* out) {
        fillTables(team);
        for (int i = team.lane; i < count; i += team.size) {
            const Match match = matches[i];
            team.increment(m_counts[Literals][split(Literals, match.literals).symbol]);
            team.increment(m_counts[Distance][highestBit(match.distanceCode)]);
            team.increment(m_counts[Length][split(Length, match.length - shortestLength).symbol]);
        }
        team.sync();
        for (int field = team.lane; field < fields && count > 0; field += team.size) {
            m_codes[field].build(m_counts[field], count,
                                 StateCode::mostAccuracy - (field == Distance ? 1 : 0));
        }
        team.sync();
        if (team.lane != 0) {
            return nullptr;
        }
        out = putCount(count, out);
        if (count == 0) {
            return out;
        }
        std::uint8_t& modes = *out++;
        modes = 0;
        for (int field = 0; field < fields; ++field) {
            modes |= (m_codes[field].hasOneSymbol() ? 1 : 2) << (6 - 2 * field);
            out = m_codes[field].describe(out);
        }
        return encode(matches, count, out);
    }

private:
    enum Field : std::uint8_t { Literals, Distance, Length };
    static constexpr int fields = 3;
    static constexpr unsigned shortestLength = 3;
    static constexpr int tabled = 128;

    /// A number is coded as a symbol and some of its lowest bits.
    struct Parts {
        std::uint8_t symbol;
        std::uint8_t bits;
    };

    [[nodiscard]] APR_HOST_DEVICE static Parts splitLarge(Field field, unsigned number) {
        const int bits = highestBit(number);
        return {static_cast<std::uint8_t>(bits + (field == Literals ? 19 : 36)),
                static_cast<std::uint8_t>(bits)};
    }

    [[nodiscard]] APR_HOST_DEVICE static Parts splitSmall(Field field, int number) {
        const auto within = [number](int first, int symbol, int bits) {
            return Parts{static_cast<std::uint8_t>(symbol + ((number - first) >> bits)),
                         static_cast<std::uint8_t>(bits)};
        };
        if (field == Literals) {
            return number < 16   ? within(0, 0, 0)
                   : number < 24 ? within(16, 16, 1)
                   : number < 32 ? within(24, 20, 2)
                   : number < 48 ? within(32, 22, 3)
                   : number < 64 ? within(48, 24, 4)
                                 : within(64, 25, 6);
        }
        return number < 32   ? within(0, 0, 0)
               : number < 40 ? within(32, 32, 1)
               : number < 48 ? within(40, 36, 2)
               : number < 64 ? within(48, 38, 3)
               : number < 96 ? within(64, 40, 4)
                             : within(96, 42, 5);
    }

    [[nodiscard]] APR_HOST_DEVICE Parts split(Field field, unsigned number) const {
        return number < tabled ? m_parts[field == Literals ? 0 : 1][number] : splitLarge(field, number);
    }

    template <class Team>
    APR_HOST_DEVICE void fillTables(const Team& team) {
        for (int number = team.lane; number < tabled; number += team.size) {
            m_parts[0][number] = splitSmall(Literals, number);
            m_parts[1][number] = splitSmall(Length, number);
        }
        for (int symbol = team.lane; symbol < StateCode::mostSymbols; symbol += team.size) {
            for (auto& counts : m_counts) {
                counts[symbol] = 0;
            }
        }
        team.sync();
    }

    APR_HOST_DEVICE static std::uint8_t* putCount(int count, std::uint8_t* out) {
        constexpr int leastOfThreeBytes = 0x7F00;
        return count < 128                 ? putBytes(out, count, 1)
               : count < leastOfThreeBytes ? putBytes(out, (128 + count / 256) | count % 256 << 8, 2)
                                           : putBytes(out, 255 | (count - leastOfThreeBytes) << 8, 3);
    }

    APR_HOST_DEVICE std::uint8_t* encode(const Match* __restrict matches, int count,
                                         std::uint8_t* __restrict out) const {
        BitWriter bits(out);
        unsigned states[fields] = {};
        for (int i = count - 1; i >= 0; --i) {
            const Match match = matches[i];
            const Parts literals = split(Literals, match.literals);
            const Parts length = split(Length, match.length - shortestLength);
            const int distanceBits = highestBit(match.distanceCode);
            if (i == count - 1) {
                states[Distance] = m_codes[Distance].firstState(distanceBits);
                states[Length] = m_codes[Length].firstState(length.symbol);
                states[Literals] = m_codes[Literals].firstState(literals.symbol);
            } else {
                m_codes[Distance].encode(distanceBits, states[Distance], bits);
                m_codes[Length].encode(length.symbol, states[Length], bits);
                m_codes[Literals].encode(literals.symbol, states[Literals], bits);
                bits.flush();
            }
            bits.addLowest(match.literals, literals.bits);
            bits.addLowest(match.length - shortestLength, length.bits);
            bits.addLowest(match.distanceCode, distanceBits);
            bits.flush();
        }
        m_codes[Length].finish(states[Length], bits);
        m_codes[Distance].finish(states[Distance], bits);
        m_codes[Literals].finish(states[Literals], bits);
        return bits.finishWithMark();
    }

    // Nothing is initialised, so that it can lie in a card's shared memory.
    Parts m_parts[2][tabled];
    unsigned m_counts[fields][StateCode::mostSymbols];
    StateCode m_codes[fields];
};

} // namespace apr::coding
