#pragma once

#include "engine/jobs/job_status.h"
#include "engine/jobs/resource_limits.h"

class QWidget;

/// The ways in which jobs leave the window. Those that save ask where, and return at once.
namespace apr::gui {

void copyCommandLines(const std::vector<Job>& jobs, const ResourceLimits& limits);
void saveSummary(QWidget& parent, std::vector<JobStatus> jobs);
void saveSlurmScript(QWidget& parent, std::vector<Job> jobs);

} // namespace apr::gui
