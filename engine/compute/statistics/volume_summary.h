#pragma once

#include "engine/base/run_control.h"
#include "engine/base/volume.h"

namespace apr {

/// Exact, over the finite voxels. The numbers are NaN if there is none.
struct VolumeSummary {
    std::int64_t finiteCount = 0;
    double minimum = 0;
    double maximum = 0;
    double mean = 0;
    double deviation = 0;
};

/// Reads the whole volume once, on all threads and in little memory.
[[nodiscard]] VolumeSummary summarize(const Volume& volume, const RunControl& control = {});

} // namespace apr
