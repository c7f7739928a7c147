#pragma once

#include "engine/pipeline/backend.h"

#include <functional>
#include <memory>

namespace apr {

/// How the engine reaches graphics cards without linking to CUDA. Either call may start the driver,
/// which takes a few tenths of a second the first time.
struct Gpus {
    /// The number of usable cards.
    std::function<int()> count;
    /// A new backend with its own streams and buffers. Throws DeviceError with the reason.
    std::function<std::unique_ptr<Backend>(int device)> open;
};

} // namespace apr
