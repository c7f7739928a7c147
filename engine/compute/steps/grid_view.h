#pragma once

#include "engine/base/host_device.h"

#include <cstdint>

namespace apr {

/// Part of a grid in a backend's memory, addressed by absolute coordinates. Planes form a ring, so a
/// stream of them passes through a fixed buffer. Strides count items.
template <class Item>
struct GridView {
    /// Column 0 of the first row in the ring's first slot.
    Item* data = nullptr;
    int firstPlane = 0;
    int planeCapacity = 1;
    int firstRow = 0;
    std::int64_t rowStride = 0;
    std::int64_t planeStride = 0;

    [[nodiscard]] APR_HOST_DEVICE int slot(int z) const {
        return static_cast<int>(static_cast<unsigned>(z - firstPlane) % static_cast<unsigned>(planeCapacity));
    }

    [[nodiscard]] APR_HOST_DEVICE Item* row(int z, int y) const {
        return data + slot(z) * planeStride + (y - firstRow) * rowStride;
    }

    /// The same memory with items of another size.
    template <class Other>
    [[nodiscard]] GridView<Other> as() const {
        const auto converted = [](std::int64_t stride) {
            return stride * static_cast<std::int64_t>(sizeof(Item)) /
                   static_cast<std::int64_t>(sizeof(Other));
        };
        return {reinterpret_cast<Other*>(data), firstPlane, planeCapacity, firstRow, converted(rowStride),
                converted(planeStride)};
    }
};

} // namespace apr
