#pragma once

#include "engine/compute/pipeline/backend.h"

namespace apr::cuda {

/// For the calling thread's current card, which is number `device`. Throws DeviceError.
[[nodiscard]] std::unique_ptr<Backend> makeBackend(int device);

} // namespace apr::cuda
