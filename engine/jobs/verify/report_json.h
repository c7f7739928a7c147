#pragma once

#include "engine/jobs/verify/verify.h"

#include <nlohmann/json_fwd.hpp>

namespace apr {

/// For `apr verify --json`; docs/verifying.md defines the keys.
[[nodiscard]] nlohmann::json reportToJson(const VerifyReport& report);

} // namespace apr
