#pragma once

#include "gui/models/queue/queue_model.h"

namespace apr::gui {

/// Plain text for one cell of the queue's table.
[[nodiscard]] QString cellText(const JobStatus& status, QueueModel::Column column, bool paused);

/// The error if it failed, what was lost if anything, and every note.
[[nodiscard]] QStringList remarksOf(const JobStatus& status);

/// Plain text over several lines: the files, the result, the error and every note.
[[nodiscard]] QString detailsText(const JobStatus& status);

} // namespace apr::gui
