#pragma once

#include "engine/formats/readers/array/narrowing_tally.h"
#include "engine/formats/readers/array/stored_image.h"

namespace apr::readers {

struct MappedArray {
    SourceDescription description;
    std::shared_ptr<const StoredArray> array;
    AxisMap map;
    std::shared_ptr<ChunkCache> cache;
};

/// One channel of one time point, whatever the order of the stored axes. `narrowing` may be null.
[[nodiscard]] std::shared_ptr<const Volume> makeVolume(std::shared_ptr<const MappedArray> image, int channel,
                                                       int time, std::shared_ptr<NarrowingTally> narrowing);

} // namespace apr::readers
