#pragma once

#include "engine/formats/readers/array/region.h"

#include <optional>
#include <string_view>

namespace apr::readers {

/// The length after the X of SourceOptions::axes, as in "ZYX512".
[[nodiscard]] std::optional<std::int64_t> widthIn(std::string_view axes);

/// Finds the width of an image whose file does not state it: with the right one, each pixel is more like the
/// one below it than like those further left and right. `sample` is some megabytes of its 16-bit values, and
/// `candidates` are even. Empty unless the values single out one of them.
[[nodiscard]] std::optional<std::int64_t> findRowBytes(std::string_view sample, Index candidates,
                                                       std::int64_t pixelBytes);

} // namespace apr::readers
