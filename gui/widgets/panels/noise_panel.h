#pragma once

class QWidget;

namespace apr::gui {

struct Workspace;

/// The estimates of noise and background, and how they vary from plane to plane.
[[nodiscard]] QWidget* makeNoisePanel(Workspace& workspace);

} // namespace apr::gui
