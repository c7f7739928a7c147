#pragma once

#include "engine/formats/readers/array/stored_image.h"

namespace apr::readers {

struct PngFormat {
    std::int64_t height = 0;
    std::int64_t width = 0;
    std::int64_t samples = 1;
    /// Of a sample. Fewer than 8 bits are widened to a byte.
    int bytes = 1;
    bool isGrey = true;

    /// Such as "512 × 512, uint16".
    [[nodiscard]] std::string summary() const;
};

[[nodiscard]] bool isPngName(const std::filesystem::path& path);

/// Reads only the header.
[[nodiscard]] PngFormat pngFormatOf(const std::filesystem::path& file);

[[nodiscard]] StoredImage openPng(const OpenRequest& request);

} // namespace apr::readers
