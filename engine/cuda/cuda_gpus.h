#pragma once

#include "engine/compute/pipeline/backend.h"

namespace apr {

/// This machine's NVIDIA cards. Starts nothing by itself.
[[nodiscard]] Gpus cudaGpus();

/// While the result lives, cards fetch a MemoryVolume in this memory directly. Pinning costs more than one
/// conversion gains, so it suits buffers that are filled again and again. Throws DeviceError.
[[nodiscard]] std::shared_ptr<void> pinForUpload(const void* memory, std::size_t bytes);

} // namespace apr
