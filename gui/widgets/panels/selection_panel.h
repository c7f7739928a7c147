#pragma once

class QWidget;

namespace apr::gui {

struct Workspace;

/// The part of the stack to convert: crop box, mask, channels and time points.
[[nodiscard]] QWidget* makeSelectionPanel(Workspace& workspace);

} // namespace apr::gui
