#pragma once

#include <cstddef>
#include <span>

namespace apr::readers {

/// Reverses, in place, the bytes of each voxel of 2 or 4 bytes. Every file that Fiji saves needs it.
void swapBytes(std::span<std::byte> voxels, int voxelBytes);

} // namespace apr::readers
