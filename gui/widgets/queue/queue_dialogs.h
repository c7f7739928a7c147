#pragma once

#include "engine/jobs/job_status.h"
#include "engine/jobs/resource_limits.h"

class QWidget;

namespace apr::gui {

class QueueModel;

// The ways in which jobs leave the window. The two that save ask where, and return at once.
void copyCommandLines(const std::vector<Job>& jobs, const ResourceLimits& limits);
void saveSummary(QWidget& parent, std::vector<JobStatus> jobs);
void saveSlurmScript(QWidget& parent, std::vector<Job> jobs);

/// Lets the user edit the queue's preferences, and returns at once.
void showQueuePreferences(QWidget& parent, QueueModel& model);

} // namespace apr::gui
