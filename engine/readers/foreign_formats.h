#pragma once

#include <filesystem>
#include <string_view>

namespace apr::readers {

/// The name of a microscope maker's format that is not read, by a file's name or its first bytes; or empty.
[[nodiscard]] std::string_view vendorFormat(const std::filesystem::path& path, std::string_view head = {});

} // namespace apr::readers
