#pragma once

#include "gui/widgets/controls/file_dialogs.h"

namespace apr::gui {

/// Lets files and folders be dropped on `widget`. Other drags reach it as before.
void acceptDroppedPaths(QWidget& widget, PathsUser use);

} // namespace apr::gui
