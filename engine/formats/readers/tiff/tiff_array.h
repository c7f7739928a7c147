#pragma once

#include "engine/formats/readers/tiff/tiff_set.h"

namespace apr::readers {

/// Checks the plan against the files, and makes its pages one array.
[[nodiscard]] StoredImage assembleTiff(TiffPlan plan, const OpenRequest& request);

} // namespace apr::readers
