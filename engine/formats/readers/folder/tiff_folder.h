#pragma once

#include "engine/formats/readers/array/stored_image.h"
#include "engine/formats/readers/text/file_names.h"

namespace apr::readers {

/// Opens the TIFF files of a folder as one image. `listing` has at least one.
[[nodiscard]] StoredImage openTiffFolder(const OpenRequest& request, const FolderListing& listing);

/// The files among `tiffs` that openTiffFolder() would take as single planes.
[[nodiscard]] std::vector<std::filesystem::path>
planeFilesAmong(const std::vector<std::filesystem::path>& tiffs);

/// The files that hold the planes of the image that a TIFF or a companion file belongs to.
/// Empty unless its metadata can link files.
[[nodiscard]] std::vector<std::filesystem::path> linkedFiles(const std::filesystem::path& file);

} // namespace apr::readers
