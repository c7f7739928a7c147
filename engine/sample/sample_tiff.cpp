#include "engine/aprfile/safe_output.h"
#include "engine/core/errors.h"
#include "engine/sample/sample_stack.h"

#include <fmt/format.h>
#include <tiffio.h>

#include <cerrno>

namespace apr {
namespace {

constexpr std::size_t stripBytes = std::size_t{4} << 20;
constexpr std::int64_t classicTiffBytes = (std::int64_t{1} << 32) - (1 << 25);

using TiffFile = std::unique_ptr<TIFF, decltype(&TIFFClose)>;

/// libtiff would print its errors; the caller reports errno.
TiffFile createSilently(const std::filesystem::path& file, bool big) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                   TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(
        options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
    return {TIFFOpenExt(file.string().c_str(), big ? "w8" : "w", options.get()), TIFFClose};
}

void describePlane(TIFF* tiff, const Volume& volume, int rowsPerStrip) {
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, volume.shape().x);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, volume.shape().y);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * bytesPerVoxel(volume.type())));
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT,
                 volume.type() == VoxelType::Float32 ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, rowsPerStrip);
}

/// OME-XML and not ImageJ's description, since ImageJ takes the planes to follow each other with no gap.
std::string omeXml(const Volume& volume) {
    return fmt::format(
        R"(<?xml version="1.0" encoding="UTF-8"?>)"
        R"(<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06"><Image ID="Image:0" Name="Sample">)"
        R"(<Pixels ID="Pixels:0" DimensionOrder="XYZCT" Type="{}" SizeX="{}" SizeY="{}" SizeZ="{}" SizeC="1" )"
        R"(SizeT="1" PhysicalSizeX="{}" PhysicalSizeY="{}" PhysicalSizeZ="{}">)"
        R"(<Channel ID="Channel:0:0" SamplesPerPixel="1"/><TiffData/></Pixels></Image></OME>)",
        volume.type() == VoxelType::Float32 ? "float" : voxelTypeName(volume.type()), volume.shape().x,
        volume.shape().y, volume.shape().z, sampleVoxelSizeUm[2], sampleVoxelSizeUm[1], sampleVoxelSizeUm[0]);
}

bool writePlanes(TIFF* tiff, const Volume& volume, const RunControl& control) {
    const Shape shape = volume.shape();
    const std::size_t rowBytes = shape.x * bytesPerVoxel(volume.type());
    const int rowsPerStrip = std::min(shape.y, static_cast<int>(stripBytes / rowBytes));
    const HostBuffer strip(rowsPerStrip * rowBytes);
    TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, omeXml(volume).c_str());
    for (int z = 0; z < shape.z; ++z) {
        describePlane(tiff, volume, rowsPerStrip);
        for (int y = 0; y < shape.y; y += rowsPerStrip) {
            const Range rows = Range{y, y + rowsPerStrip}.clippedTo({0, shape.y});
            readInParallel(volume, {{z, z + 1}, rows, {0, shape.x}}, strip.data());
            const auto bytes = static_cast<tmsize_t>(rows.size() * rowBytes);
            if (TIFFWriteRawStrip(tiff, y / rowsPerStrip, strip.data(), bytes) != bytes) {
                return false;
            }
            control.advance((z + static_cast<double>(rows.end) / shape.y) / shape.z);
        }
        if (TIFFWriteDirectory(tiff) == 0) {
            return false;
        }
    }
    return true;
}

} // namespace

void writeSampleStack(const std::filesystem::path& file, const SampleOptions& options,
                      const RunControl& control) {
    const auto volume = makeSampleStack(options);
    SafeOutput output(file, true);
    const auto voxelBytes = static_cast<std::int64_t>(bytesPerVoxel(options.type));
    TiffFile tiff =
        createSilently(output.temporaryPath(), options.shape.count() * voxelBytes > classicTiffBytes);
    if (!tiff || !writePlanes(tiff.get(), *volume, control)) {
        throw OutputError(fmt::format("{}: cannot write the sample: {}", file.string(),
                                      std::generic_category().message(errno)));
    }
    tiff.reset();
    output.commit(control);
}

} // namespace apr
