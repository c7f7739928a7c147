#pragma once

#include <hdf5.h>

#include <cstddef>
#include <span>

namespace apr::hdf5 {

inline constexpr H5Z_filter_t bloscFilterId = 32001;

/// Decodes a Blosc 1 frame on the calling thread, outside HDF5's lock.
/// Throws Failure unless the frame is sound and fills `out` exactly.
void decodeBlosc(std::span<const std::byte> frame, std::span<std::byte> out);

/// Lets H5Dread decode Blosc chunks; prepareThread() calls it. Writers encode chunks themselves.
herr_t registerBloscFilter();

} // namespace apr::hdf5
