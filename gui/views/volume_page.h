#pragma once

class QWidget;

namespace apr::gui {

struct Workspace;

/// The 3D view with its choosers and legend.
[[nodiscard]] QWidget* makeVolumePage(Workspace& workspace);

} // namespace apr::gui
