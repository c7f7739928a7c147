#pragma once

#include "engine/formats/readers/array/chunk_cache.h"
#include "engine/formats/readers/tiff/tiff_file.h"

namespace apr::readers {

/// Delivers a region of a page, on the axes of PageFormat::shape(). `plane` tells it from others in `cache`.
void readPage(const TiffStream& stream, const TiffFile& file, const TiffPage& page, const Region& region,
              ChunkCache& cache, std::int64_t plane);

} // namespace apr::readers
