#pragma once

#include <hdf5.h>

/// A file that HDF5 fails to close, as on a full disk, stays open for good: it keeps its descriptor and its
/// space, and the library complains at exit. So files are written through a driver that never fails a close,
/// and reports the error beside it.
namespace apr::hdf5 {

/// For H5Pset_driver. It takes no locks.
[[nodiscard]] hid_t writeDriver();

/// Gives an identifier back. Returns 0, the errno of a write that failed meanwhile, or -1 if HDF5 failed.
[[nodiscard]] int closeIdentifier(hid_t id);

} // namespace apr::hdf5
