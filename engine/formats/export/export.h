#pragma once

#include "engine/formats/apr/apr_series.h"

namespace apr {

enum class ExportFormat : std::uint8_t { OmeTiff, Hdf5, ParaView };

struct ExportRequest {
    /// Its extension chooses the format.
    std::filesystem::path output;
    /// Not used for ParaView, which gets the particles themselves.
    ReconstructionMode mode = ReconstructionMode::Constant;
    /// The file's own indices; empty for all.
    std::vector<int> channels;
    std::vector<int> times;
    bool overwrite = false;
    /// Otherwise an OME-TIFF is compressed, without loss, where that is faster than writing all its bytes.
    bool uncompressed = false;
};

/// .tif or .tiff, .h5 or .hdf5, and .vtkhdf. Throws SettingsError for any other.
[[nodiscard]] ExportFormat exportFormatOf(const std::filesystem::path& output);

/// Streams on the calling thread's oneTBB arena. The output appears only when it is complete.
/// Throws Cancelled or an Error.
void exportApr(const AprImage& file, const ExportRequest& request, const RunControl& control = {});

/// The name for one of several series that are exported together: "a_s2.ome.tif" for "a.ome.tif".
[[nodiscard]] std::filesystem::path exportFileOf(const std::filesystem::path& output,
                                                 std::span<const SeriesFiles> all, int index);

/// About the size of the output before any compression, judged by the first time point. Reads nothing.
[[nodiscard]] std::uint64_t estimateExportBytes(const AprImage& file, const ExportRequest& request);

} // namespace apr
