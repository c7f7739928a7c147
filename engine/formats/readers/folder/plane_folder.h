#pragma once

#include "engine/formats/readers/array/stored_image.h"
#include "engine/formats/readers/folder/name_pattern.h"
#include "engine/formats/readers/text/file_names.h"

/// Images whose planes or stacks are files, in a folder or in its subfolders.
namespace apr::readers {

/// By SourceOptions::pattern, or else by the one reading of the names that is plausible. Where there are
/// several, it throws an InputError that offers the likeliest.
[[nodiscard]] StoredImage openPlaneFolder(const OpenRequest& request, const FolderListing& listing);

/// The folder's own files that openPlaneFolder() would take as single planes.
[[nodiscard]] std::vector<std::filesystem::path> planeFilesIn(const std::filesystem::path& folder,
                                                              const FolderListing& listing);

/// The pattern of an instrument that keeps each channel in a subfolder, if several subfolders fit it.
[[nodiscard]] std::optional<NamePattern> channelFoldersIn(const std::filesystem::path& folder,
                                                          const FolderListing& listing);

[[nodiscard]] bool holdsFilesOf(const std::filesystem::path& folder, const NamePattern& pattern);

} // namespace apr::readers
