#pragma once

#include <filesystem>
#include <string_view>

namespace apr::readers {

/// How much of a file is looked at to tell its format. XML may begin with a long comment.
inline constexpr std::size_t signatureBytes = 16384;

/// The name of a microscope maker's format that is not read, by a file's name or its first bytes; or empty.
[[nodiscard]] std::string_view vendorFormat(const std::filesystem::path& path, std::string_view head = {});

} // namespace apr::readers
