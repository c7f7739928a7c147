#pragma once

#include "engine/base/geometry.h"
#include "engine/formats/readers/source_description.h"

#include <string_view>
#include <vector>

/// Each throws SettingsError that says what was expected.
namespace apr::cli {

/// A finite number.
[[nodiscard]] double parseNumber(std::string_view text);
[[nodiscard]] int parseIndex(std::string_view text);
/// "0,2,5-7": ranges include both ends. Order and repeats are kept.
[[nodiscard]] std::vector<int> parseIndexList(std::string_view text);
/// "2,0.5,0.5". An empty entry stays unknown.
[[nodiscard]] LengthsUm parseLengths(std::string_view text);
/// "Z0:Z1,Y0:Y1,X0:X1". A start left out is 0, and an end left out is the largest int.
[[nodiscard]] Box parseRegion(std::string_view text);
/// "512M" or "1.5G", in powers of 1024.
[[nodiscard]] std::size_t parseBytes(std::string_view text);

} // namespace apr::cli
