#pragma once

#include <filesystem>
#include <initializer_list>
#include <string_view>
#include <vector>

namespace apr::readers {

/// Whether the name ends in one of `endings`, which are lower case, in any case.
[[nodiscard]] bool endsWithAny(const std::filesystem::path& path,
                               std::initializer_list<std::string_view> endings);

[[nodiscard]] bool isHidden(const std::filesystem::path& path);

/// A text whose plain order is that of naturallyBefore().
[[nodiscard]] std::string naturalKey(std::string_view name);

/// Orders numbers within names by value, so that 2 precedes 10.
[[nodiscard]] bool naturallyBefore(const std::filesystem::path& left, const std::filesystem::path& right);

struct FolderListing {
    /// Both in natural order, with the hidden ones.
    std::vector<std::filesystem::path> files;
    std::vector<std::filesystem::path> folders;

    /// The files of a kind that are not hidden.
    [[nodiscard]] std::vector<std::filesystem::path>
    visible(bool (*isOfKind)(const std::filesystem::path&)) const;
};

/// An empty path is the current folder.
[[nodiscard]] FolderListing listFolder(const std::filesystem::path& folder);

} // namespace apr::readers
