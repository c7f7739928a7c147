#pragma once

#include "engine/base/particle_set.h"
#include "engine/base/run_control.h"

#include <string>

namespace apr {

/// Checks that the particles cover each voxel exactly once, and that the tree, if there is one, is the cells
/// that are split. Throws AprFileError or Cancelled.
void checkStructure(const ParticleSet& set, const std::string& fileName, const RunControl& control);

/// Throws AprFileError if a value cannot be decompressed, which is all that can be checked without a
/// checksum.
void readAllValues(const ParticleSet& set, const RunControl& control);

} // namespace apr
