#pragma once

#include "engine/formats/readers/array/stored_image.h"
#include "engine/formats/readers/hdf5/dataset.h"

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

/// An image that has a dataset of planes, rows and columns for each time point and channel.
struct DatasetGrid {
    hdf5::Handle file;
    std::int64_t timePoints = 1;
    std::int64_t channels = 1;
    std::function<std::string(std::int64_t time, std::int64_t channel)> pathOf;
    /// The part of each dataset that is image; all of it if empty.
    Index volume;
    bool unsignedBits = false;
};

/// Checks which datasets exist. Of the description it sets the files and the type's origin.
[[nodiscard]] StoredImage assembleGrid(DatasetGrid grid, const OpenRequest& request);

} // namespace apr::readers
