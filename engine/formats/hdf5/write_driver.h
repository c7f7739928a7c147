#pragma once

#include <hdf5.h>

#include <cstddef>
#include <span>
#include <vector>

/// A file that HDF5 fails to close, as on a full disk, stays open for good: it keeps its descriptor and its
/// space, and the library complains at exit. So files are written through a driver that never fails a close,
/// and reports the error beside it.
namespace apr::hdf5 {

/// For H5Pset_driver. It takes no locks.
[[nodiscard]] hid_t writeDriver();

/// The bytes of a file that is made in memory, so that no system call holds up the library.
using FileImage = std::vector<std::byte>;

/// While it lives, what this thread opens through the driver is `image`, whatever its name.
class ImageScope {
public:
    explicit ImageScope(FileImage& image);
    ImageScope(const ImageScope&) = delete;
    ImageScope& operator=(const ImageScope&) = delete;
    ~ImageScope();
};

/// Stores a filtered chunk of a one-dimensional dataset. Its bytes are written after HDF5 has found their
/// place, so that other threads can use the library meanwhile, though not on this file. Throws Failure.
void writeChunk(hid_t dataset, hsize_t firstItem, std::span<const std::byte> bytes);

/// Gives an identifier back. Returns 0, the errno of a write that failed meanwhile, or -1 if HDF5 failed.
[[nodiscard]] int closeIdentifier(hid_t id);

} // namespace apr::hdf5
