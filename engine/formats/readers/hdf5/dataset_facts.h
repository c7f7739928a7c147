#pragma once

#include "engine/formats/hdf5/objects.h"
#include "engine/formats/readers/array/element_type.h"
#include "engine/formats/readers/array/region.h"

namespace apr::readers {

/// The file's own type, unless it has bits that are not part of the value.
[[nodiscard]] hdf5::Handle memoryTypeOf(hid_t dataset);
/// Empty unless the dataset holds plain numbers.
[[nodiscard]] std::optional<ElementType> elementTypeOf(hid_t dataset);
[[nodiscard]] Index shapeOf(hid_t dataset);
/// Where an object really is, which an external link makes another file than the one opened.
[[nodiscard]] std::filesystem::path fileOf(hid_t object);
/// With those that it draws on. Fails if one is missing, as HDF5 would read it as zeros.
[[nodiscard]] std::vector<std::filesystem::path> filesOf(hid_t dataset);
/// How many elements of a virtual dataset have no source, at least.
[[nodiscard]] std::int64_t unmappedElements(hid_t dataset);

} // namespace apr::readers
