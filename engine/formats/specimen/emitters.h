#pragma once

#include "engine/formats/specimen/specimen.h"

#include <array>
#include <map>

namespace apr {

/// Well-mixed bits, the same on every platform (Wellons's lowbias32).
[[nodiscard]] constexpr std::uint32_t mixBits(std::uint32_t bits) {
    bits = (bits ^ (bits >> 16)) * 0x7FEB352DU;
    bits = (bits ^ (bits >> 15)) * 0x846CA68BU;
    return bits ^ (bits >> 16);
}

[[nodiscard]] constexpr int wrap(int index, int length) {
    return (index % length + length) % length;
}

/// The glowing voxels of a periodic pattern, before blurring.
class Emitters {
public:
    /// Photons by row and column.
    using Plane = std::map<std::pair<int, int>, float>;

    explicit Emitters(Shape shape) : m_shape(shape), m_planes(shape.z) {}

    [[nodiscard]] Shape shape() const { return m_shape; }
    [[nodiscard]] const Plane& plane(int z) const { return m_planes[wrap(z, m_shape.z)]; }
    /// At z, y and x.
    void set(std::array<double, 3> position, double photons);

private:
    Shape m_shape;
    std::vector<Plane> m_planes;
};

/// The nuclei and fibres of the pattern that repeats through a sample stack.
[[nodiscard]] Emitters placeEmitters(const SpecimenOptions& options);

} // namespace apr
