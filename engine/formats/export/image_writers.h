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

/// About the size of what writeOmeTiff() writes.
[[nodiscard]] std::uint64_t estimateOmeTiffBytes(const ImageSource& image, TiffCompression compression,
                                                 const RunControl& control);

/// The uncompressed, chunked dataset /image, with the axes ZYX or, if there are more channels or time points,
/// TCZYX.
void writeHdf5Image(SafeOutput& output, const ImageSource& image, const RunControl& control = {});

/// Of all its voxels.
[[nodiscard]] inline std::uint64_t imageBytes(const SourceDescription& image) {
    return image.shape.count() * bytesPerVoxel(image.type) * image.channelCount() * image.timePoints;
}

} // namespace apr
