#pragma once

#include "engine/base/geometry.h"
#include "engine/compute/method/required_level.h"

#include <limits>
#include <vector>

namespace apr {

/// A view's columns and rows are x and y for XY, x and z for XZ, and y and z for YZ.
enum class Orientation : std::uint8_t { XY, XZ, YZ };

enum class Layer : std::uint8_t {
    Original,
    /// The voxels after step 1. A zoomed-out view of over a million voxels shows Intensity instead.
    Smoothed,
    /// The three fields that the thresholds act on. Each value covers 2×2×2 voxels.
    Gradient,
    Intensity,
    Scale,
    /// The level of the particle that covers the voxel; Levels::cellSide() gives its size.
    Levels,
    /// That particle's value, after quantizing if the settings ask for it.
    Reconstruction,
    /// Reconstruction minus original.
    Error,
    /// A sum of Suppression flags.
    Suppressed
};

/// The visible part of a plane through the volume.
struct Cut {
    Orientation orientation = Orientation::XY;
    /// Along the third axis.
    int position = 0;
    /// In voxels; clipped to the volume.
    Range columns{0, maxAxisLength};
    Range rows{0, maxAxisLength};
    /// The screen pixels that show it. An image has fewer than twice as many along each axis.
    int screenWidth = maxAxisLength;
    int screenHeight = maxAxisLength;
    /// With more than one, it is the maximum projection of so many planes from `position` on, and a pixel is
    /// the maximum of all the voxels that it stands for. Only for Original, Reconstruction and Error.
    int depth = 1;

    bool operator==(const Cut&) const = default;
};

/// Pixel (i, j) shows the voxel in column `firstColumn + i * columnStep` and row `firstRow + j * rowStep`.
/// Steps are powers of two, and the first column and row are multiples of them.
struct SliceImage {
    int width = 0;
    int height = 0;
    int firstColumn = 0;
    int firstRow = 0;
    int columnStep = 1;
    int rowStep = 1;
    /// Row by row. Original, Reconstruction and Error can hold NaN and infinities.
    std::vector<float> pixels;
    /// Cells of the three finest levels are as in the file, but coarser ones may differ from it.
    bool provisional = false;
    /// Some parts have not been computed yet. Their pixels are NaN.
    bool unfinished = false;
};

/// A slice that takes long is computed in parts, from its middle outwards.
inline constexpr int allParts = std::numeric_limits<int>::max();

} // namespace apr
