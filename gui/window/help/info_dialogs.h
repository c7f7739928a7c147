#pragma once

class QMenuBar;
class QWidget;

namespace apr {
struct SourceDescription;
}

namespace apr::gui {

// Each opens a dialog and returns at once.

/// Every key in the menus, and what the mouse does.
void showShortcuts(QWidget* parent, const QMenuBar& menus);
/// The facts, and the acquisition's own metadata as it is.
void showMetadata(QWidget* parent, const SourceDescription& description);
void showAbout(QWidget* parent);

} // namespace apr::gui
