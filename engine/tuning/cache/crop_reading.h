#pragma once

#include "engine/base/run_control.h"
#include "engine/base/volume.h"

#include <memory>

namespace apr {

/// True if the volume's chunks are so tall that reading small crops one by one would decode each many times.
[[nodiscard]] bool cropsShareChunks(const Volume& volume);

/// Copies of the crops, made on all threads with each chunk decoded once.
[[nodiscard]] std::vector<std::shared_ptr<const Volume>>
readCrops(const Volume& volume, std::span<const Box> crops, const RunControl& control);

} // namespace apr
