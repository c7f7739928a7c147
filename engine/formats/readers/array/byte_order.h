#pragma once

#include "engine/formats/readers/read_failure.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>

namespace apr::readers {

/// The number at byte `offset` of a string or span. Fails if it is not all there.
template <class Number, class Bytes>
[[nodiscard]] Number numberAt(const Bytes& bytes, std::size_t offset,
                              std::endian order = std::endian::little) {
    if (offset > bytes.size() || bytes.size() - offset < sizeof(Number)) {
        fail("one of its headers is too short");
    }
    std::array<std::byte, sizeof(Number)> raw{};
    std::memcpy(raw.data(), bytes.data() + offset, raw.size());
    if (order != std::endian::native) {
        std::ranges::reverse(raw);
    }
    return std::bit_cast<Number>(raw);
}

/// Reads fields of up to 56 bits, most significant bit first. The caller sees to it that the bytes suffice.
class BitReader {
public:
    explicit BitReader(const std::byte* bytes) : m_next(bytes) {}

    std::uint64_t take(int bits) {
        for (; m_held < bits; m_held += 8) {
            m_bits = m_bits << 8 | std::to_integer<std::uint64_t>(*m_next++);
        }
        m_held -= bits;
        return m_bits >> m_held & ((std::uint64_t{1} << bits) - 1);
    }

private:
    const std::byte* m_next;
    std::uint64_t m_bits = 0;
    int m_held = 0;
};

/// Stores the low bytes of `value` as an integer of `bytes` bytes, in this machine's order.
inline void storeInteger(std::uint64_t value, int bytes, std::byte* out) {
    const auto store = [out](auto narrow) { std::memcpy(out, &narrow, sizeof narrow); };
    bytes == 1   ? store(static_cast<std::uint8_t>(value))
    : bytes == 2 ? store(static_cast<std::uint16_t>(value))
    : bytes == 4 ? store(static_cast<std::uint32_t>(value))
                 : store(value);
}

} // namespace apr::readers
