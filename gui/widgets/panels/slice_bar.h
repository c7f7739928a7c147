#pragma once

class QWidget;

namespace apr::gui {

struct Workspace;

/// The sliders under the views: slice, and channel and time if the stack has them.
[[nodiscard]] QWidget* makeSliceBar(Workspace& workspace);

} // namespace apr::gui
