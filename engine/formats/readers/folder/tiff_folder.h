#pragma once

#include "engine/formats/readers/array/stored_image.h"
#include "engine/formats/readers/folder/file_grid.h"
#include "engine/formats/readers/folder/name_guess.h"

namespace apr::readers {

/// Joins TIFF files that are all laid out like the first. `request.path` is their folder.
[[nodiscard]] StoredImage openTiffGrid(const OpenRequest& request, const FileGrid& grid);

/// Opens the image that one file of the folder `request.path` holds or describes.
[[nodiscard]] StoredImage openTiffInFolder(const OpenRequest& request, const std::string& name);

[[nodiscard]] FileKind kindOfTiff(const std::filesystem::path& file);

/// Whether the file's own metadata says what belongs to it, so that names do not matter.
[[nodiscard]] bool describesItself(const std::filesystem::path& file);

/// The files that hold the planes of the image that a TIFF or a companion file belongs to.
/// Empty unless its metadata can link files.
[[nodiscard]] std::vector<std::filesystem::path> linkedFiles(const std::filesystem::path& file);

} // namespace apr::readers
