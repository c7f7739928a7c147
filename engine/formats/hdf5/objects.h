#pragma once

#include "engine/base/voxel_type.h"
#include "engine/formats/hdf5/handle.h"
#include "engine/formats/hdf5/write_driver.h"

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

/// Files, groups, datasets and attributes. Everything here throws Failure.
namespace apr::hdf5 {

/// Takes no lock, so it works on every file system.
[[nodiscard]] Handle openFile(const std::filesystem::path& path);
[[nodiscard]] Handle openFileForUpdate(const std::filesystem::path& path);
/// Replaces `path` by an empty file that HDF5 1.8 reads.
[[nodiscard]] Handle createFile(const std::filesystem::path& path);
/// The same two in memory. `image` must outlive the handle, and is complete once that is closed.
[[nodiscard]] Handle createFile(FileImage& image);
[[nodiscard]] Handle openFileForUpdate(FileImage& image);
[[nodiscard]] Handle createGroup(hid_t parent, const std::string& name);
/// Properties for a new dataset, to which the caller may add a layout and filters.
[[nodiscard]] Handle datasetProperties();
[[nodiscard]] Handle createDataset(hid_t parent, const std::string& name, hid_t type,
                                   std::span<const hsize_t> extent, hid_t properties);

/// Whether every step of `path`, such as "a/b/c", exists below `parent`.
[[nodiscard]] bool exists(hid_t parent, const std::string& path);
/// The members of a group, in alphabetical order.
[[nodiscard]] std::vector<std::string> memberNames(hid_t group);
/// Slowest axis first.
[[nodiscard]] std::vector<hsize_t> extentOf(hid_t dataset);

template <class Number>
[[nodiscard]] hid_t nativeType() {
    if constexpr (std::is_floating_point_v<Number>) {
        return sizeof(Number) == 4 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    } else if constexpr (std::is_signed_v<Number>) {
        return sizeof(Number) == 4 ? H5T_NATIVE_INT32 : H5T_NATIVE_INT64;
    } else if constexpr (sizeof(Number) <= 2) {
        return sizeof(Number) == 1 ? H5T_NATIVE_UINT8 : H5T_NATIVE_UINT16;
    } else {
        return sizeof(Number) == 4 ? H5T_NATIVE_UINT32 : H5T_NATIVE_UINT64;
    }
}
[[nodiscard]] hid_t nativeType(VoxelType type);

/// The items of a numeric attribute of any type and shape; none if it is missing or holds something else.
[[nodiscard]] std::vector<double> readNumbers(hid_t object, const std::string& name);
/// The first item of an attribute, with all 64 bits.
[[nodiscard]] std::uint64_t readUnsigned(hid_t object, const std::string& name);
/// A string attribute of fixed or variable length; the items of an array are joined.
[[nodiscard]] std::optional<std::string> readText(hid_t object, const std::string& name);

void writeArray(hid_t object, const std::string& name, hid_t type, const void* items, hsize_t count);
/// As an array of length 1.
template <class Number>
void writeNumber(hid_t object, const std::string& name, Number value) {
    writeArray(object, name, nativeType<Number>(), &value, 1);
}
/// As a fixed-length scalar, of any size.
void writeText(hid_t object, const std::string& name, const std::string& text);

/// A dataset that is one string, kept byte for byte, and deflated if it is long. `text` is not empty.
void writeTextDataset(hid_t parent, const std::string& name, const std::string& text);
[[nodiscard]] std::size_t textDatasetBytes(const std::string& text);
[[nodiscard]] std::string readTextDataset(hid_t parent, const std::string& name);

} // namespace apr::hdf5
