#pragma once

#include "engine/core/run_control.h"
#include "engine/core/volume.h"

#include <filesystem>
#include <memory>

namespace apr {

/// About 150, 24 and 5 voxels per particle at a scale floor of 100 and a gradient threshold of 3.
enum class SampleDensity : std::uint8_t { Sparse, Medium, Dense };

struct SampleOptions {
    Shape shape{128, 384, 384};
    SampleDensity density = SampleDensity::Medium;
    /// UInt8 holds a sixteenth of the counts.
    VoxelType type = VoxelType::UInt16;
    std::uint32_t seed = 1;
};

/// Micrometres along z, y and x.
inline constexpr double sampleVoxelSizeUm[] = {0.5, 0.35, 0.35};

/// A synthetic fluorescence stack: blurred nuclei and fibres under shot and read noise, σ = 6 on a background
/// of 120. Voxels are made as they are read, so any shape takes little memory, and depend on `options` alone.
[[nodiscard]] std::shared_ptr<const Volume> makeSampleStack(const SampleOptions& options = {});

/// Writes it as an uncompressed OME-TIFF with its voxel size. The file appears only when
/// complete, and replaces an older one. Throws Cancelled or OutputError.
void writeSampleStack(const std::filesystem::path& file, const SampleOptions& options = {},
                      const RunControl& control = {});

} // namespace apr
