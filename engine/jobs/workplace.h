#pragma once

#include "engine/compute/pipeline/backend.h"
#include "engine/compute/pipeline/conversion.h"

namespace apr {

/// What a job works with.
struct Workplace {
    /// An `auto` job replaces a card that fails with the CPU.
    std::unique_ptr<Backend> backend;
    /// For the job's buffers and particles.
    std::size_t memoryBytes = Conversion::unlimitedMemory;
    /// What the process needs besides, so that a refusal can name a limit that works.
    std::size_t otherBytes = 0;
};

} // namespace apr
