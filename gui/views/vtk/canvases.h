#pragma once

#include "gui/views/shown_models.h"

#include <QRect>

#include <functional>

class QWidget;

namespace apr::gui {

/// One VTK window that draws the picture of every pane, each within `areaOf(pane)`. It takes no input.
[[nodiscard]] QWidget* makeSliceCanvas(const ViewModel& view, const PictureModel& pictures,
                                       std::function<QRect(int)> areaOf);

/// Draws the VolumeModel's scene with VTK, and tells that model what the graphics card can hold.
/// Dragging or the arrow keys turn it, another button shifts it, and the wheel zooms.
[[nodiscard]] QWidget* makeVolumeCanvas(const VolumeModels& models);

} // namespace apr::gui
