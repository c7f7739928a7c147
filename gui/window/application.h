#pragma once

namespace apr::gui {

/// Gives the running QApplication its name, icon and theme. If OpenGL fails, it starts the program again.
void setUpApplication();

} // namespace apr::gui
