#pragma once

class QWidget;

namespace apr::gui {

struct Workspace;

/// The position and values under the cursor, for the status bar.
[[nodiscard]] QWidget* makeCursorLabel(Workspace& workspace);

} // namespace apr::gui
