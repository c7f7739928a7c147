#pragma once

#include <QString>

class QLabel;
class QWidget;

namespace apr::gui {

// All of these show their text as it is, since it may come from a file.

[[nodiscard]] QLabel* plainLabel(const QString& text = {}, QWidget* parent = nullptr);

/// Opens a message box and returns at once.
void showError(QWidget* parent, const QString& title, const QString& text);

/// Waits for the user to choose `action` or Cancel, which is the default.
[[nodiscard]] bool confirm(QWidget* parent, const QString& question, const QString& detail,
                           const QString& action);

} // namespace apr::gui
