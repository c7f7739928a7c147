#pragma once

#include <QString>

class QWidget;

namespace apr::gui {

// Both show their text as it is, since it may come from a file.

/// Opens a message box and returns at once.
void showError(QWidget* parent, const QString& title, const QString& text);

/// Waits for the user to choose `action` or Cancel, which is the default.
[[nodiscard]] bool confirm(QWidget* parent, const QString& question, const QString& detail,
                           const QString& action);

} // namespace apr::gui
