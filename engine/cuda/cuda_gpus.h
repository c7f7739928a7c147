#pragma once

#include "engine/pipeline/gpus.h"

namespace apr {

/// This machine's NVIDIA cards. Starts nothing by itself.
[[nodiscard]] Gpus cudaGpus();

} // namespace apr
