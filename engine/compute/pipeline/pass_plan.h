#pragma once

#include "engine/compute/pipeline/conversion.h"
#include "engine/compute/pipeline/structure_stage.h"

namespace apr {

/// How a conversion is cut up: into bands of rows, each streamed in slabs of planes. It decides speed and
/// memory, never the result.
struct PassPlan {
    LevelPlan levelPlan;
    /// A multiple of segmentLength and of the regions' alignment.
    int bandRows;
    /// The most cells that are written at once; at least a row's.
    std::size_t batchCells;
    /// Host memory for finished particles; the rest goes to disk.
    std::size_t spoolBytes;

    [[nodiscard]] std::vector<Box> bands() const;
};

/// The fastest plan within the budget and the backend's memory. Throws MemoryError or DeviceError.
[[nodiscard]] PassPlan planPass(const Backend& backend, const Conversion& conversion);

/// As convert() does, but by the given plan.
[[nodiscard]] ConversionResult convert(Backend& backend, const Conversion& conversion, const PassPlan& plan,
                                       const RunControl& control);

} // namespace apr
