#pragma once

#include "engine/formats/readers/array/stored_image.h"

namespace apr::readers {

/// Opens a file, a store or a folder with the reader of its format. Throws ReadFailure.
[[nodiscard]] StoredImage openLocation(OpenRequest request);

} // namespace apr::readers
