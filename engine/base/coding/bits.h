#pragma once

#include "engine/base/host_device.h"

#include <bit>
#include <cstdint>
#include <cstring>

namespace apr::coding {

static_assert(std::endian::native == std::endian::little, "frames and checksums are little-endian");

/// The position of the highest and of the lowest bit that is set.
APR_HOST_DEVICE int highestBit(unsigned bits) {
#ifdef __CUDA_ARCH__
    return 31 - __clz(static_cast<int>(bits));
#else
    return 31 - std::countl_zero(bits);
#endif
}

APR_HOST_DEVICE int lowestBit(std::uint64_t bits) {
#ifdef __CUDA_ARCH__
    return __ffsll(static_cast<long long>(bits)) - 1;
#else
    return __builtin_ctzll(bits);
#endif
}

/// Like lowestBit(), and 64 if no bit is set.
APR_HOST_DEVICE int zerosBelow(std::uint64_t bits) {
#ifdef __CUDA_ARCH__
    return __clzll(static_cast<long long>(__brevll(bits)));
#else
    return std::countr_zero(bits);
#endif
}

/// A card reads the two aligned words around them, so up to 8 bytes more must exist.
APR_HOST_DEVICE std::uint64_t eightBytesAt(const std::uint8_t* bytes) {
#ifdef __CUDA_ARCH__
    const auto skipped = static_cast<int>(reinterpret_cast<std::uintptr_t>(bytes) % 8);
    const auto* words = reinterpret_cast<const std::uint64_t*>(bytes - skipped);
    return words[0] >> 8 * skipped | words[1] << 1 << (63 - 8 * skipped);
#else
    std::uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return word;
#endif
}

/// Writes the lowest `count` bytes of `value`, and returns their end.
APR_HOST_DEVICE std::uint8_t* putBytes(std::uint8_t* out, std::uint64_t value, int count) {
    for (int i = 0; i < count; ++i) {
        out[i] = static_cast<std::uint8_t>(value >> 8 * i);
    }
    return out + count;
}

/// Packs bits from the lowest up. On the CPU it overwrites up to 8 bytes beyond them.
class BitWriter {
public:
    APR_HOST_DEVICE explicit BitWriter(std::uint8_t* out) : m_out(out) {}

    /// `value` has no more than `count` bits, and at most 56 are added between two flushes.
    APR_HOST_DEVICE void add(std::uint64_t value, unsigned count) {
        m_bits |= value << m_count;
        m_count += count;
    }
    APR_HOST_DEVICE void addLowest(unsigned value, unsigned count) {
        add(value & ((1U << count) - 1), count);
    }

    APR_HOST_DEVICE void flush() {
#ifdef __CUDA_ARCH__
        putBytes(m_out, m_bits, static_cast<int>(m_count / 8));
#else
        std::memcpy(m_out, &m_bits, sizeof m_bits);
#endif
        m_out += m_count / 8;
        m_bits >>= m_count & ~7U;
        m_count %= 8;
    }

    /// Fills the last byte with zeros, and returns the end.
    APR_HOST_DEVICE std::uint8_t* finish() {
        flush();
        return putBytes(m_out, m_bits, m_count > 0 ? 1 : 0);
    }

    /// For bits that are read backwards, from a mark after the last one.
    APR_HOST_DEVICE std::uint8_t* finishWithMark() {
        flush();
        add(1, 1);
        return finish();
    }

private:
    std::uint8_t* m_out;
    std::uint64_t m_bits = 0;
    unsigned m_count = 0;
};

} // namespace apr::coding
