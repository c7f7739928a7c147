#pragma once

#include "engine/formats/readers/array/stored_image.h"
#include "engine/formats/readers/folder/file_grid.h"

namespace apr::readers {

/// The images that a file of the folder `request.path` holds.
[[nodiscard]] SourceDescription describeMember(const OpenRequest& request, const std::string& name);

/// Joins files or stores of any format that are all laid out like the first. `request.path` is their folder,
/// and `series` is the image to take from each.
[[nodiscard]] StoredImage joinFiles(const OpenRequest& request, const FileGrid& grid, int series);

} // namespace apr::readers
