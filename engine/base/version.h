#pragma once

#include <string_view>

namespace apr {

/// Such as "1.0.0".
[[nodiscard]] std::string_view version();

} // namespace apr
