#pragma once

class QWidget;

namespace apr::gui {

struct Workspace;

/// A ratio to aim for, and the curve of error against file size, whose points can be picked.
[[nodiscard]] QWidget* makeSizeTargetPanel(Workspace& workspace);

} // namespace apr::gui
