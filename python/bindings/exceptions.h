#pragma once

#include "engine/jobs/job_status.h"

#include <nanobind/nanobind.h>

namespace apr::python {

/// From now on an Error reaches Python as one of its built-in exceptions, with the advice in its text.
void translateErrors();

/// The exception for a job that failed.
[[nodiscard]] nanobind::object exceptionOf(const JobStatus& failed);

} // namespace apr::python
