#pragma once

#include "engine/formats/readers/array/stored_image.h"

#include <hdf5.h>

namespace apr::readers {

/// Whether a file that starts with `head` is HDF5, perhaps after a user block such as MATLAB's.
[[nodiscard]] bool isHdf5Signature(std::string_view head);

/// Opens the named dataset or, if `dataset` is empty, whatever kind of image the file holds.
[[nodiscard]] StoredImage openHdf5(const OpenRequest& request, const std::string& dataset);

/// The attributes of a group or dataset, as lines of "name = value" under its path.
[[nodiscard]] std::string attributesAsText(hid_t file, const std::string& path);

[[nodiscard]] StoredImage openImaris(const OpenRequest& request);

/// Whether a file that starts with `head` is BigDataViewer's XML.
[[nodiscard]] bool isBigDataViewerXml(std::string_view head);
[[nodiscard]] StoredImage openBigDataViewer(const OpenRequest& request);
/// Whether the int16 of a setup, such as "s00", of a BigDataViewer file holds the bits of uint16.
[[nodiscard]] bool holdsUnsignedBits(hid_t file, const std::string& setup);

} // namespace apr::readers
