#pragma once

#include "engine/sample/sample_stack.h"

namespace apr {

/// Well-mixed bits, the same on every platform (Wellons's lowbias32).
[[nodiscard]] constexpr std::uint32_t mixBits(std::uint32_t bits) {
    bits = (bits ^ (bits >> 16)) * 0x7FEB352DU;
    bits = (bits ^ (bits >> 15)) * 0x846CA68BU;
    return bits ^ (bits >> 16);
}

/// The expected photons from blurred nuclei and fibres. It is periodic, so copies join without a seam.
struct PhotonTile {
    explicit PhotonTile(const SampleOptions& options);

    /// The `shape.x` values that repeat along a row of the stack.
    [[nodiscard]] float* row(int z, int y) const {
        return photons.as<float>() + (std::int64_t{z % shape.z} * shape.y + y % shape.y) * shape.x;
    }

    Shape shape;
    HostBuffer photons;
};

} // namespace apr
