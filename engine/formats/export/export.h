#pragma once

#include "engine/formats/apr/apr_series.h"

namespace apr {

enum class ExportFormat : std::uint8_t { OmeTiff, OmeZarr, Hdf5, ParaView };

/// OME-Zarr 0.4 is stored as Zarr 2, which more viewers read, and 0.5 as Zarr 3.
enum class OmeZarrVersion : std::uint8_t { V04, V05 };

struct ExportRequest {
    /// Its extension chooses the format.
    std::filesystem::path output;
    /// Not used for ParaView, which gets the particles themselves.
    ReconstructionMode mode = ReconstructionMode::Constant;
    /// The file's own indices; empty for all.
    std::vector<int> channels;
    std::vector<int> times;
    bool overwrite = false;
    /// Otherwise an OME-Zarr is compressed without loss, and so is an OME-TIFF where that saves time.
    bool uncompressed = false;
    /// In the file's own voxels, whatever the downsampling. An end may be the largest int, for "to the end".
    /// ParaView gets the particles that reach into it.
    std::optional<Box> region = {};
    /// A power of two; see reconstruct(). The region grows to whole cells of that side. Not for ParaView.
    int downsampling = 1;
    OmeZarrVersion zarrVersion = OmeZarrVersion::V04;

    bool operator==(const ExportRequest&) const = default;
};

/// .tif or .tiff, .zarr, .h5 or .hdf5, and .vtkhdf. Throws SettingsError for any other.
[[nodiscard]] ExportFormat exportFormatOf(const std::filesystem::path& output);

/// Streams on the calling thread's oneTBB arena, and returns the size of the output, which appears only when
/// it is complete. Throws Cancelled or an Error.
std::uint64_t exportApr(const AprImage& file, const ExportRequest& request, const RunControl& control = {});

/// The name for one of several series that are exported together: "a_s2.ome.tif" for "a.ome.tif".
[[nodiscard]] std::filesystem::path exportFileOf(const std::filesystem::path& output,
                                                 std::span<const SeriesFiles> all, int index);

/// Of the exported image; for OME-Zarr, of its finest level. Reads nothing. Throws SettingsError.
[[nodiscard]] Shape exportedShape(const AprImage& file, const ExportRequest& request);

/// About the size of the output. If that is compressed, so is a sample of it, which may take a second.
/// Throws Cancelled or an Error.
[[nodiscard]] std::uint64_t estimateExportBytes(const AprImage& file, const ExportRequest& request,
                                                const RunControl& control = {});

} // namespace apr
