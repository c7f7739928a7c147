#pragma once

#include "engine/base/volume.h"

#include <functional>
#include <memory>

namespace apr::test {

/// Integer types get the value rounded and clamped.
std::shared_ptr<MemoryVolume> makeVolume(Shape shape, VoxelType type,
                                         const std::function<double(int z, int y, int x)>& value);

/// Blurred balls of mixed size and contrast over a noisy background, which give particles of many levels.
/// Values reach about 3000, or 250 for uint8; the noise is about 2, or 0.5 for uint8.
std::shared_ptr<MemoryVolume> makeBlobs(Shape shape, VoxelType type, unsigned seed);

/// Every voxel, packed.
std::vector<float> voxelsAsFloats(const Volume& volume);

} // namespace apr::test
