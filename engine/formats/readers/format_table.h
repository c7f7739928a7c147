#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace apr::readers {

struct OpenRequest;
struct StoredImage;

/// How much of a file is looked at to tell its format. XML may begin with a long comment.
inline constexpr std::size_t signatureBytes = 16384;

/// A row of the table that serves detection, folder scans, messages and the file dialogs.
struct Format {
    std::string_view name;
    /// In lower case, with spaces between them.
    std::string_view extensions;
    /// Without `recognises`, a file is known by its extension or by these first bytes.
    std::string_view signature = {};
    /// Judges by a file's first bytes, whatever its name. For a store, that file is its metadata.
    bool (*recognises)(std::string_view head) = nullptr;
    /// Null for a format that is refused, with the advice to export it.
    StoredImage (*open)(const OpenRequest&) = nullptr;
    /// The files that belong to the image in a file, so that a folder scan lists it once.
    std::vector<std::filesystem::path> (*partsOf)(const std::filesystem::path&) = nullptr;
    /// For a store, which is a folder: the names of its metadata files, any of which identifies it.
    std::string_view storeFiles = {};
    /// For an extension that other files or the parts of a set have too: whether a folder scan lists this
    /// one.
    bool (*isStack)(const std::filesystem::path&) = nullptr;

    [[nodiscard]] bool hasExtension(const std::filesystem::path& path) const;
};

[[nodiscard]] std::span<const Format> formatTable();

/// The format of a file that starts with `head`, which has a reader. Throws ReadFailure.
[[nodiscard]] const Format& formatOfFile(const std::filesystem::path& file, std::string_view head);
/// Null unless the folder is a store, such as Zarr's.
[[nodiscard]] const Format* formatOfStore(const std::filesystem::path& folder);

/// These judge by the name alone.
[[nodiscard]] bool isTiffName(const std::filesystem::path& path);
[[nodiscard]] bool isStoreName(const std::filesystem::path& path);
[[nodiscard]] bool isStoreMetadata(const std::filesystem::path& path);

/// "*.h5 *.tif …" for a file dialog. Refused formats are among them, since opening one tells what to do.
[[nodiscard]] std::string imageFilePatterns();

} // namespace apr::readers
