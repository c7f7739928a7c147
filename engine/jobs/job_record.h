#pragma once

#include "engine/formats/apr/apr_record.h"
#include "engine/jobs/opened_job.h"
#include "engine/tuning/thresholds/thresholds.h"

namespace apr {

/// What `output` keeps of how it was made.
[[nodiscard]] AprRecord recordFor(const OpenedJob& opened, const SeriesThresholds& thresholds,
                                  const OutputFile& output);

} // namespace apr
