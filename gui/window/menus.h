#pragma once

namespace apr::gui {

class Commands;
class MainWindow;

/// Fills the window's menu bar, and makes its tool bar.
void buildMenus(MainWindow& window, Commands& commands);

} // namespace apr::gui
