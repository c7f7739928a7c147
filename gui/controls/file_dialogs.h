#pragma once

#include <QString>

#include <functional>

class QWidget;

namespace apr::gui {

// Each opens a dialog in the folder last used and returns at once. `use` is called unless the user cancels.

using PathUser = std::function<void(const QString&)>;

void askForFile(QWidget* parent, const QString& title, const QString& filter, PathUser use);
void askForFolder(QWidget* parent, const QString& title, PathUser use);
/// `suggestion` is a name or a whole path, and gives the default suffix.
void askWhereToSave(QWidget* parent, const QString& title, const QString& suggestion, const QString& filter,
                    PathUser use, bool confirmOverwrite = true);

/// For the files that can be opened.
[[nodiscard]] QString imageFilter();

} // namespace apr::gui
