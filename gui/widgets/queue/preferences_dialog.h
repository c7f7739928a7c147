#pragma once

class QWidget;

namespace apr::gui {

class QueueModel;

/// Lets the user edit the queue's preferences, and returns at once.
void showQueuePreferences(QWidget& parent, QueueModel& model);

} // namespace apr::gui
