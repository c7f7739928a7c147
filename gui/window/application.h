#pragma once

namespace apr::gui {

/// Gives the running QApplication its name, icon and theme.
void setUpApplication();

} // namespace apr::gui
