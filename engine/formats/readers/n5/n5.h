#pragma once

#include "engine/formats/readers/array/stored_image.h"

namespace apr::readers {

/// Whether an attributes.json that starts with `head` belongs to N5.
[[nodiscard]] bool isN5Attributes(std::string_view head);

/// Opens a container, a group or a dataset. BigDataViewer's is opened through the XML beside it, if any.
[[nodiscard]] StoredImage openN5(const OpenRequest& request);

/// Whether a folder is N5 that belongs to BigDataViewer's XML beside it: its images, or its interest points.
[[nodiscard]] bool belongsToBigDataViewerXml(const std::filesystem::path& folder);

/// An image on the axes TCZYX, from a dataset of planes, rows and columns for each time point and channel.
/// `pathOf` gives those below `root`. Of the description it sets the files and the type's origin.
[[nodiscard]] StoredImage
assembleN5Grid(const std::filesystem::path& root, std::int64_t timePoints, std::int64_t channels,
               const std::function<std::string(std::int64_t time, std::int64_t channel)>& pathOf,
               const OpenRequest& request);

} // namespace apr::readers
