#pragma once

#include "engine/formats/readers/array/stored_image.h"

namespace apr::readers {

/// Opens an OME-Zarr image at full resolution, a collection of them, or a bare array, from a folder or a zip
/// file.
[[nodiscard]] StoredImage openZarr(const OpenRequest& request);

} // namespace apr::readers
