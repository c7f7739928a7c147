#pragma once

#include <optional>
#include <string_view>

namespace apr::readers {

/// Empty if there is no value, or `unit` is no length, as "pixel" is not.
[[nodiscard]] std::optional<double> toMicrometres(std::optional<double> value, std::string_view unit);

/// As toMicrometres(), but without the sign, and empty for next to nothing and for the resolutions of screens
/// and printers, which programs write when they know none.
[[nodiscard]] std::optional<double> toVoxelSize(std::optional<double> value, std::string_view unit);

/// Empty unless it is a positive time.
[[nodiscard]] std::optional<double> toSeconds(std::optional<double> value, std::string_view unit);

} // namespace apr::readers
