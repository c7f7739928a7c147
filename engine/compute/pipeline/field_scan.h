#pragma once

#include "engine/base/run_control.h"
#include "engine/compute/pipeline/field_stage.h"

namespace apr {

/// Streams steps 1 to 4 over a whole volume within `memoryBytes`, for statistics that need a pass of their
/// own. `visit` sees every cell once, in boxes that ascend in z within bands that ascend in y, and may
/// download those cells of the fields. A constant scale reads as 0.
void scanFields(Backend& backend, const std::shared_ptr<const Volume>& volume,
                const FieldParameters& parameters, std::size_t memoryBytes, const RunControl& control,
                const std::function<void(const FieldStage& fields, const Box& cells)>& visit);

/// True if the scale is one number for the whole volume: on request, or because the volume is tiny.
[[nodiscard]] bool hasConstantScale(Shape shape, const FieldParameters& parameters);

/// That number: the mean of the intensity less its minimum. Reads the whole volume.
[[nodiscard]] float measureConstantScale(Backend& backend, const std::shared_ptr<const Volume>& volume,
                                         const FieldParameters& parameters, std::size_t memoryBytes,
                                         const RunControl& control);

} // namespace apr
