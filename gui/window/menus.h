#pragma once

class QMenu;
class QWidget;

namespace apr::gui {

class Commands;
class MainWindow;
struct Workspace;

/// Fills the window's menu bar, and makes its tool bar.
void buildMenus(MainWindow& window, Commands& commands);

/// Layout, planes, comparison and tints.
void fillViewMenu(QMenu* menu, Commands& commands, Workspace& workspace);
/// Slices, channels, time points, lost places, zoom and pan. The arrow keys work only within `slicePage`, so
/// that other controls keep theirs.
void fillGoMenu(QMenu* menu, Commands& commands, Workspace& workspace, QWidget* slicePage);
void fillThemeMenu(QMenu* menu, Commands& commands);

} // namespace apr::gui
