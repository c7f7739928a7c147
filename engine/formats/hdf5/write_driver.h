#pragma once

#include <hdf5.h>

#include <cstddef>
#include <span>

/// A file that HDF5 fails to close, as on a full disk, stays open for good: it keeps its descriptor and its
/// space, and the library complains at exit. So files are written through a driver that never fails a close,
/// and reports the error beside it.
namespace apr::hdf5 {

/// For H5Pset_driver. It takes no locks.
[[nodiscard]] hid_t writeDriver();

/// Stores a filtered chunk of a one-dimensional dataset. Its bytes are written after HDF5 has found their
/// place, so that other threads can use the library meanwhile, though not on this file. Throws Failure.
void writeChunk(hid_t dataset, hsize_t firstItem, std::span<const std::byte> bytes);

/// Gives an identifier back. Returns 0, the errno of a write that failed meanwhile, or -1 if HDF5 failed.
[[nodiscard]] int closeIdentifier(hid_t id);

} // namespace apr::hdf5
