#pragma once

#include "engine/formats/readers/array/element_type.h"

namespace apr::readers {

/// Strides are in bytes.
struct Loop {
    std::int64_t count = 1;
    std::int64_t inStride = 0;
    std::int64_t outStride = 0;
};

/// convertElements() for `rows` of `items`. The common kinds are written past the processor's caches: a slab
/// does not fit them, and fetching each line only to overwrite it would cost as much as reading the file.
void convertRows(ElementType type, const std::byte* in, std::byte* out, Loop rows, Loop items);

/// Lets other threads see what this one has converted. It is slow, so it ends a whole read.
void publishVoxels();

} // namespace apr::readers
