#pragma once

class QWidget;

namespace apr::gui {

struct Workspace;

/// The preset, the main parameters, the size target and, folded away, the expert parameters.
[[nodiscard]] QWidget* makeTuningPanel(Workspace& workspace);

} // namespace apr::gui
