#pragma once

class QWidget;

namespace apr::gui {

struct Workspace;

/// The zoom and where previews run, with a busy sign once one takes long; for the status bar.
[[nodiscard]] QWidget* makeActivityLabel(Workspace& workspace);

} // namespace apr::gui
