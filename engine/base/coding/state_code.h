#pragma once

#include "engine/base/coding/bits.h"

namespace apr::coding {

/// zstd's finite state entropy code (RFC 8878, section 4.1), for one lane. Symbols are coded last to first.
class StateCode {
public:
    static constexpr int mostSymbols = 53;
    static constexpr int mostAccuracy = 9;

    /// `counts` has mostSymbols entries, which add up to `total`.
    APR_HOST_DEVICE void build(const unsigned* counts, int total, int highestAccuracy) {
        constexpr int leastAccuracy = 6;
        m_accuracy = highestBit(total) - 1;
        m_accuracy = m_accuracy > highestAccuracy ? highestAccuracy
                     : m_accuracy < leastAccuracy ? leastAccuracy
                                                  : m_accuracy;
        shareOutStates(counts, total);
        numberStates();
    }

    /// Then nothing is coded, and the description is that symbol.
    [[nodiscard]] APR_HOST_DEVICE bool hasOneSymbol() const { return m_accuracy == 0; }

    /// Returns the end of what it has written.
    APR_HOST_DEVICE std::uint8_t* describe(std::uint8_t* out) const {
        if (hasOneSymbol()) {
            return putBytes(out, m_commonest, 1);
        }
        BitWriter bits(out);
        bits.add(m_accuracy - 5, 4);
        for (int symbol = 0, left = 1 << m_accuracy; left > 0; ++symbol) {
            // A number from 0 to left + 1, of which the lowest take one bit less.
            const int number = m_shares[symbol] + 1;
            const int width = highestBit(left + 1);
            const int shortNumbers = (2 << width) - (left + 2);
            bits.add(number >= 1 << width ? number + shortNumbers : number,
                     number < shortNumbers ? width : width + 1);
            left -= m_shares[symbol];
            for (int absent = m_shares[symbol] == 0 ? 3 : 0; absent == 3;) {
                for (absent = 0; absent < 3 && m_shares[symbol + 1] == 0; ++absent) {
                    ++symbol;
                }
                bits.add(absent, 2);
            }
            bits.flush();
        }
        return bits.finish();
    }

    [[nodiscard]] APR_HOST_DEVICE unsigned firstState(int symbol) const {
        return m_states[m_symbols[symbol].stateOffset + m_shares[symbol]];
    }

    /// Adds up to mostAccuracy bits.
    APR_HOST_DEVICE void encode(int symbol, unsigned& state, BitWriter& bits) const {
        const unsigned count = (state + m_symbols[symbol].bitCountOffset) >> 16;
        bits.addLowest(state, count);
        state = m_states[static_cast<int>(state >> count) + m_symbols[symbol].stateOffset];
    }

    APR_HOST_DEVICE void finish(unsigned state, BitWriter& bits) const { bits.addLowest(state, m_accuracy); }

private:
    APR_HOST_DEVICE void shareOutStates(const unsigned* counts, unsigned total) {
        int left = 1 << m_accuracy;
        m_commonest = 0;
        for (int symbol = 0; symbol < mostSymbols; ++symbol) {
            const unsigned share = ((counts[symbol] << m_accuracy) + total / 2) / total;
            m_shares[symbol] = static_cast<std::int16_t>(share == 0 && counts[symbol] > 0 ? 1 : share);
            left -= m_shares[symbol];
            m_commonest = counts[symbol] > counts[m_commonest] ? symbol : m_commonest;
        }
        for (; left < 0; ++left) {
            int largest = 0;
            for (int symbol = 1; symbol < mostSymbols; ++symbol) {
                largest = m_shares[symbol] > m_shares[largest] ? symbol : largest;
            }
            --m_shares[largest];
        }
        m_shares[m_commonest] = static_cast<std::int16_t>(m_shares[m_commonest] + left);
        if (counts[m_commonest] == total) {
            m_accuracy = 0;
            m_shares[m_commonest] = 1;
        }
    }

    APR_HOST_DEVICE void numberStates() {
        const int size = 1 << m_accuracy;
        int position = 0;
        int first = 0;
        for (int symbol = 0; symbol < mostSymbols; ++symbol) {
            const int share = m_shares[symbol];
            for (int i = 0; i < share; ++i) {
                m_owners[position] = static_cast<std::uint8_t>(symbol);
                position = (position + size / 2 + size / 8 + 3) & (size - 1);
            }
            const int mostBits = m_accuracy - (share > 1 ? highestBit(share - 1) : 0);
            m_symbols[symbol] = {(mostBits << 16) - (share << mostBits), first - share};
            m_nextState[symbol] = static_cast<std::uint16_t>(first);
            first += share;
        }
        for (int state = 0; state < size; ++state) {
            m_states[m_nextState[m_owners[state]]++] = static_cast<std::uint16_t>(size + state);
        }
    }

    struct Symbol {
        /// With a state added, its upper half is the number of bits to write.
        int bitCountOffset;
        int stateOffset;
    };

    // Nothing is initialised, so that it can lie in a card's shared memory.
    int m_accuracy;
    int m_commonest;
    Symbol m_symbols[mostSymbols];
    std::int16_t m_shares[mostSymbols];
    std::uint16_t m_nextState[mostSymbols];
    /// Those of each symbol in turn, ascending.
    std::uint16_t m_states[1 << mostAccuracy];
    std::uint8_t m_owners[1 << mostAccuracy];
};

} // namespace apr::coding
