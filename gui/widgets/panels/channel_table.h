#pragma once

class QWidget;

namespace apr::gui {

struct Workspace;

/// Which channels are converted, and which of those place the particles. Hidden for one channel.
[[nodiscard]] QWidget* makeChannelTable(Workspace& workspace);

} // namespace apr::gui
