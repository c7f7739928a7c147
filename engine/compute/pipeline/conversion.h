#pragma once

#include "engine/base/parameters.h"
#include "engine/base/particle_set.h"
#include "engine/base/run_control.h"
#include "engine/base/volume.h"

#include <filesystem>
#include <memory>
#include <vector>

namespace apr {

class Backend;

struct ChannelInput {
    std::shared_ptr<const Volume> volume;
    Thresholds thresholds;
    /// A channel that does not steer gets values but has no say in where the particles are.
    bool steers = true;
};

struct Conversion {
    static constexpr std::size_t unlimitedMemory = std::numeric_limits<std::size_t>::max();

    /// Of one shape and type.
    std::vector<ChannelInput> channels;
    /// Optional, of the channels' shape and any type.
    std::shared_ptr<const Volume> mask;
    MethodParameters method;
    bool withTree = true;
    /// Host memory for buffers and finished particles. It never changes the result.
    std::size_t memoryBytes = unlimitedMemory;
    /// Where finished particles wait, in a file without a name, once they exceed the budget.
    std::filesystem::path spillFolder;
};

struct ConversionResult {
    ParticleSet particles;
    /// Voxels read per voxel of input; above 1 if the budget forced bands or an option a second pass.
    double readFactor = 1.0;
};

/// Throws InputError or SettingsError unless the channels and the mask go together.
void checkConversion(const Conversion& conversion);

/// The smallest `memoryBytes` with which convert() can do the job.
[[nodiscard]] std::size_t leastMemoryBytes(const Backend& backend, const Conversion& conversion);

/// Streams the channels through `backend`, which serves one call at a time. Parallel work runs on the
/// calling thread's oneTBB arena. Throws Cancelled or an Error.
[[nodiscard]] ConversionResult convert(Backend& backend, const Conversion& conversion,
                                       const RunControl& control = {});

} // namespace apr
