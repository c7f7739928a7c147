#pragma once

#include "engine/base/run_control.h"
#include "engine/base/volume.h"

#include <filesystem>
#include <memory>

namespace apr {

enum class SpecimenDensity : std::uint8_t {
    /// Small objects all over, for benchmarks: about 150, 24 and 5 voxels per particle at a scale floor of
    /// 100 and a gradient threshold of 3.
    Sparse,
    Medium,
    Dense,
    /// The same, as crowded as real tissue is: about 4 voxels per particle with default settings.
    Crowded,
    /// A layer of large nuclei, faint to bright, with fibres that run along it. For showing the product.
    Tissue
};

struct SpecimenOptions {
    Shape shape{128, 384, 384};
    SpecimenDensity density = SpecimenDensity::Medium;
    /// UInt8 holds a sixteenth of the counts.
    VoxelType type = VoxelType::UInt16;
    std::uint32_t seed = 1;
};

inline constexpr SpecimenOptions showcaseSpecimen{{96, 384, 384}, SpecimenDensity::Tissue};

/// Micrometres along z, y and x.
inline constexpr double specimenVoxelSizeUm[] = {0.5, 0.35, 0.35};

/// A synthetic fluorescence stack: blurred nuclei and fibres under shot and read noise, σ = 6 on a background
/// of 120. Voxels are made as they are read, so any shape takes little memory, and depend on `options` alone.
[[nodiscard]] std::shared_ptr<const Volume> makeSpecimen(const SpecimenOptions& options = showcaseSpecimen);

/// Writes it as an uncompressed OME-TIFF with its voxel size. The file appears only when
/// complete, and replaces an older one. Throws Cancelled or OutputError.
void writeSpecimen(const std::filesystem::path& file, const SpecimenOptions& options = showcaseSpecimen,
                   const RunControl& control = {});

} // namespace apr
