#pragma once

#include "engine/base/voxel_type.h"

#include <bit>
#include <string>

namespace apr::readers {

/// How a file stores one value.
struct ElementType {
    enum class Kind : std::uint8_t { Unsigned, Signed, Float };

    Kind kind = Kind::Unsigned;
    int bytes = 1;
    std::endian order = std::endian::native;

    [[nodiscard]] bool isSupported() const;
    /// The name that NumPy uses.
    [[nodiscard]] std::string name() const;
    [[nodiscard]] VoxelType voxelType() const;
    /// Whether elements are voxels, apart from the order of their bytes.
    [[nodiscard]] bool isVoxelType() const;
    [[nodiscard]] bool needsSwap() const { return bytes > 1 && order != std::endian::native; }
};

/// Turns `count` elements into voxels of `type.voxelType()`. Strides are in bytes; nothing need be aligned.
void convertElements(ElementType type, const std::byte* in, std::int64_t inStride, std::byte* out,
                     std::int64_t outStride, std::int64_t count);

/// Strides are in bytes.
struct Loop {
    std::int64_t count = 1;
    std::int64_t inStride = 0;
    std::int64_t outStride = 0;
};

/// convertElements() for `rows` of `items`. The common kinds are written past the processor's caches: a slab
/// does not fit them, and fetching each line only to overwrite it would cost as much as reading the file.
void convertRows(ElementType type, const std::byte* in, std::byte* out, Loop rows, Loop items);

/// Lets other threads see what this one has converted. It is slow, so it ends a whole read.
void publishVoxels();

} // namespace apr::readers
