#pragma once

#include "engine/core/volume.h"

#include <memory>

namespace apr {

/// A view of `region`. Throws SettingsError if it is empty or reaches outside the volume.
[[nodiscard]] std::shared_ptr<const Volume> cropVolume(std::shared_ptr<const Volume> volume,
                                                       const Box& region);

} // namespace apr
