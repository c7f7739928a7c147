#pragma once

#include "gui/models/workspace.h"
#include "tests/support/job_support.h"

namespace apr::test {

/// Points the user's home, settings and cache at a folder that goes when the program ends.
void useTemporaryHome();

/// Processes events until `done`; throws if that takes a minute.
void waitUntil(const std::function<bool()>& done);
void settle(const gui::Workspace& workspace);

/// An OME-TIFF of blobs whose voxels are 0.25 × 0.5 × 2 µm along x, y and z.
std::filesystem::path writeBlobs(const std::filesystem::path& file, Shape shape, int channels = 1,
                                 int timePoints = 1, VoxelType type = VoxelType::UInt16);
/// Single voxels that only the guard keeps, the brightest first. None is the first voxel of its 2×2×2.
inline constexpr std::array<gui::Voxel, 3> spots{{{13, 41, 21}, {5, 19, 51}, {19, 11, 27}}};
/// Noise of σ 10 with the `spots` in the last channel.
std::filesystem::path writeSpots(const std::filesystem::path& file, int channels = 1);

void writeVolume(const std::filesystem::path& file, const std::shared_ptr<const Volume>& volume);

} // namespace apr::test
