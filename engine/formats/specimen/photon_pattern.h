#pragma once

#include "engine/formats/specimen/specimen.h"

namespace apr {

/// The expected photons from blurred nuclei and fibres. It is periodic, so copies join without a seam.
struct PhotonPattern {
    explicit PhotonPattern(const SpecimenOptions& options);

    /// The `shape.x` values that repeat along a row of the stack.
    [[nodiscard]] float* row(int z, int y) const {
        return photons.as<float>() + (std::int64_t{z % shape.z} * shape.y + y % shape.y) * shape.x;
    }

    Shape shape;
    HostBuffer photons;
};

} // namespace apr
