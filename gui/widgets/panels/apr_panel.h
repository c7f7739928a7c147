#pragma once

class QWidget;

namespace apr::gui {

struct Workspace;

/// How the open .apr file was made.
[[nodiscard]] QWidget* makeAprPanel(Workspace& workspace);

} // namespace apr::gui
