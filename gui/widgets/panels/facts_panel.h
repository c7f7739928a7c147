#pragma once

class QWidget;

namespace apr::gui {

struct Workspace;

/// What the stack is and where each fact came from. The user can correct the facts here.
[[nodiscard]] QWidget* makeFactsPanel(Workspace& workspace);

} // namespace apr::gui
