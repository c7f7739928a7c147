#pragma once

#include "engine/base/host_device.h"

#include <cstdint>

// The checksum of checksum.h, for a card. Polynomials have their lowest power in the highest bit.
namespace apr::coding {

APR_HOST_DEVICE std::uint32_t timesX(std::uint32_t polynomial) {
    return polynomial >> 1 ^ (0xEDB88320U & (0 - (polynomial & 1)));
}

APR_HOST_DEVICE std::uint32_t productOf(std::uint32_t a, std::uint32_t b) {
    std::uint32_t product = 0;
    for (; a != 0; a <<= 1, b = timesX(b)) {
        product ^= a >> 31 != 0 ? b : 0;
    }
    return product;
}

/// `count` is a multiple of the team's size. Each lane takes a slice, and moves its checksum past the later
/// ones.
template <class Team>
APR_HOST_DEVICE std::uint32_t crcOfWords(const Team& team, const std::uint32_t* words, int count) {
    const int slice = count / team.size;
    std::uint32_t crc = UINT32_MAX;
    for (int i = 0; i < slice; ++i) {
        crc ^= words[team.lane * slice + i];
        for (int bit = 0; bit < 32; ++bit) {
            crc = timesX(crc);
        }
    }
    crc = ~crc;
    std::uint32_t power = 1U << 30;
    for (int bits = 32 * slice * (team.size - 1 - team.lane); bits != 0; bits /= 2) {
        crc = bits % 2 != 0 ? productOf(power, crc) : crc;
        power = productOf(power, power);
    }
    return team.reduce(crc, [](std::uint32_t a, std::uint32_t b) { return a ^ b; });
}

} // namespace apr::coding
