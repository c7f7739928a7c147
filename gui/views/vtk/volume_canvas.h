#pragma once

class QWidget;

namespace apr::gui {

struct Workspace;

/// Draws the VolumeModel's scene with VTK, and tells that model what the graphics card can hold.
/// Dragging or the arrow keys turn it, another button shifts it, and the wheel zooms.
[[nodiscard]] QWidget* makeVolumeCanvas(Workspace& workspace);

} // namespace apr::gui
