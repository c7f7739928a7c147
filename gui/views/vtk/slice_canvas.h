#pragma once

#include <QRect>

#include <functional>

class QWidget;

namespace apr::gui {

class PictureModel;
class ViewModel;

/// One VTK window that draws the picture of every pane, each within `areaOf(pane)`. It takes no input.
[[nodiscard]] QWidget* makeSliceCanvas(const ViewModel& view, const PictureModel& pictures,
                                       std::function<QRect(int)> areaOf);

} // namespace apr::gui
