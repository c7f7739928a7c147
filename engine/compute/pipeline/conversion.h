#pragma once

#include "engine/base/particle_set.h"
#include "engine/base/run_control.h"
#include "engine/compute/pipeline/pass_plan.h"

#include <filesystem>

// The passes that stream a whole volume: to particles, to counts of them, or to its fields. Each serves one
// call at a time on its backend, works on the calling thread's oneTBB arena, and throws Cancelled or an
// Error.
namespace apr {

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
    /// Q, by which values are rounded to steps of each channel's noise.
    std::optional<float> quantize;
    /// Integer voxels get float32 values, because rounding to whole counts would lose too much.
    bool keepsFractions = false;
    bool withTree = true;
    /// The particles stay in a card's memory as far as they fit. Then they must not outlive the backend, nor
    /// be read while it does other work.
    bool staysOnCard = false;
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

[[nodiscard]] Recipe recipeOf(const Conversion& conversion);

/// Throws InputError unless the channels have one shape and type, and the format can hold that shape.
void checkChannels(const Volumes& channels);
/// The same, and throws InputError or SettingsError unless the mask suits them and one of them steers.
void checkConversion(const Conversion& conversion);

/// The smallest `memoryBytes` with which convert() can do the job.
[[nodiscard]] std::size_t leastMemoryBytes(const Backend& backend, const Conversion& conversion);
/// The fastest plan within the budget and the backend's memory. Throws MemoryError or DeviceError.
[[nodiscard]] PassPlan planPass(const Backend& backend, const Conversion& conversion);

[[nodiscard]] ConversionResult convert(Backend& backend, const Conversion& conversion,
                                       const RunControl& control = {});
[[nodiscard]] ConversionResult convert(Backend& backend, const Conversion& conversion, const PassPlan& plan,
                                       const RunControl& control);

// The following keep to `memoryBytes`, or take the least with which they work if that is more.

/// The exact number of particles for each recipe. The recipes differ in their thresholds only, and share
/// passes as far as memory allows.
[[nodiscard]] std::vector<std::uint64_t> countParticles(Backend& backend, const Volumes& channels,
                                                        std::span<const Recipe> recipes,
                                                        std::size_t memoryBytes, const RunControl& control);

/// `visit` sees every cell once, in boxes that ascend in z within bands that ascend in y, and may download
/// those cells of the fields. A constant scale reads as 0.
void scanFields(Backend& backend, const std::shared_ptr<const Volume>& volume,
                const FieldParameters& parameters, std::size_t memoryBytes, const RunControl& control,
                const std::function<void(const FieldStage& fields, const Box& cells)>& visit);

/// True if the scale is one number for the whole volume: on request, or because the volume is tiny.
[[nodiscard]] bool hasConstantScale(Shape shape, const FieldParameters& parameters);
/// That number: the mean of the intensity less its minimum.
[[nodiscard]] float measureConstantScale(Backend& backend, const std::shared_ptr<const Volume>& volume,
                                         const FieldParameters& parameters, std::size_t memoryBytes,
                                         const RunControl& control);

} // namespace apr
