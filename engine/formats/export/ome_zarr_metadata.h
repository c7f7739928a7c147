#pragma once

#include "engine/formats/export/chosen_image.h"

#include <limits>
#include <map>

/// The JSON files of an OME-Zarr image, whose arrays 0, 1, … have the axes TCZYX.
namespace apr::ome_zarr {

/// Blosc's settings for compressed chunks, which are shuffled by bytes.
inline constexpr const char* codec = "zstd";
inline constexpr int codecLevel = 1;

/// What a viewer first shows as black and as white. Empty at first.
struct ValueRange {
    float least = std::numeric_limits<float>::max();
    float most = std::numeric_limits<float>::lowest();
};

[[nodiscard]] Shape chunkShapeFor(Shape shape);

/// Within the image's folder. `chunk` counts chunks along z, y and x.
[[nodiscard]] std::string chunkName(OmeZarrVersion version, std::size_t level, int time, int channel,
                                    Shape chunk);

/// Their texts by their names. `ranges` has one for each channel.
[[nodiscard]] std::map<std::string, std::string> metadataFiles(std::span<const ChosenImage> levels,
                                                               std::span<const ValueRange> ranges);

/// Whether APR Studio wrote `folder`, and nothing has been put into it since, such as labels.
[[nodiscard]] bool isOwnExport(const std::filesystem::path& folder);

} // namespace apr::ome_zarr
