#pragma once

#include "engine/formats/readers/array/stored_image.h"

namespace apr::readers {

/// Serves the volumes of a stored array, whatever the order of its axes.
[[nodiscard]] std::shared_ptr<const ImageSource> makeArraySource(SourceDescription description,
                                                                 std::shared_ptr<const StoredArray> array,
                                                                 AxisMap map,
                                                                 std::shared_ptr<ChunkCache> cache);

} // namespace apr::readers
