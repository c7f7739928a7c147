#pragma once

#include "engine/pipeline/backend.h"

#include <memory>

namespace apr {

[[nodiscard]] std::unique_ptr<Backend> makeCpuBackend();

} // namespace apr
