#pragma once

class QWidget;

namespace apr::gui {

struct Workspace;

/// Contrast and colours.
[[nodiscard]] QWidget* makeDisplayPanel(Workspace& workspace);

} // namespace apr::gui
