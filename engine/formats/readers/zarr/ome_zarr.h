#pragma once

#include "engine/formats/readers/array/stored_image.h"

namespace apr::readers {

/// Whether a folder is a Zarr group or array.
[[nodiscard]] bool isZarr(const std::filesystem::path& folder);

/// Opens an OME-Zarr image at full resolution, a collection of them, or a bare array.
[[nodiscard]] StoredImage openZarr(const OpenRequest& request);

} // namespace apr::readers
