#pragma once

#include "engine/formats/readers/zarr/array_metadata.h"

namespace apr::readers {

/// The files of chunks or shards in an array's folder, by their numbers in `grid`, ascending. Listing takes
/// as long as there are files, whatever size the array claims.
[[nodiscard]] Index listChunkFiles(const std::filesystem::path& folder, const ZarrMetadata& metadata,
                                   const Index& grid);

} // namespace apr::readers
