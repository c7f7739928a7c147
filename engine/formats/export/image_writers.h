#pragma once

#include "engine/base/safe_output.h"
#include "engine/formats/apr/apr_file.h"
#include "engine/formats/readers/image_source.h"

/// Each streams all channels and time points of `image` to the temporary name of `output`, with the
/// voxel size, channel names and metadata. Throws OutputError, Cancelled, or what a read throws.

namespace apr {

enum class TiffCompression : std::uint8_t { None, Deflate };

/// BigTIFF if need be.
void writeOmeTiff(SafeOutput& output, const ImageSource& image,
                  TiffCompression compression = TiffCompression::None, const RunControl& control = {});

/// The uncompressed, chunked dataset /image, with the axes ZYX or, if there are more channels or time points,
/// TCZYX.
void writeHdf5Image(SafeOutput& output, const ImageSource& image, const RunControl& control = {});

/// Of all its voxels.
[[nodiscard]] inline std::uint64_t imageBytes(const SourceDescription& image) {
    return image.shape.count() * bytesPerVoxel(image.type) * image.channelCount() * image.timePoints;
}

/// Writes a vertex at the centre of each particle, with its values, level and cell size, as a VTKHDF
/// unstructured grid with a step for each time point. Throws Cancelled or an Error.
void writeVtkHdf(SafeOutput& output, const AprImage& file, const std::vector<int>& channels,
                 const std::vector<int>& times, const RunControl& control);

/// In a file of fewer than 2³¹ particles, without the values.
inline constexpr std::size_t vtkHdfBytesPerParticle = 24;

} // namespace apr
