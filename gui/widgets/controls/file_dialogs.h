#pragma once

#include <QString>
#include <QStringList>

#include <functional>

class QWidget;

namespace apr::gui {

// Each opens a dialog in the folder last used and returns at once. `use` is called unless the user cancels.

using PathUser = std::function<void(const QString&)>;
using PathsUser = std::function<void(const QStringList&)>;

void askForFile(QWidget* parent, const QString& title, const QString& filter, PathUser use);
/// Anything that can be opened. A folder named *.zarr is picked like a file.
void askForImage(QWidget* parent, const QString& title, PathUser use);
void askForImages(QWidget* parent, const QString& title, PathsUser use);
/// A preset, or an .apr file for its settings.
void askForSettings(QWidget* parent, PathUser use);
void askForFolder(QWidget* parent, const QString& title, PathUser use);
/// `suggestion` is a name or a whole path, and gives the default suffix.
void askWhereToSave(QWidget* parent, const QString& title, const QString& suggestion, const QString& filter,
                    PathUser use, bool confirmOverwrite = true);

/// A row with `name` and the buttons that ask for the source to compare with.
[[nodiscard]] QWidget* sourceChooser(QWidget* name, const PathUser& use);

/// Lets files and folders be dropped on `widget`. Other drags reach it as before.
void acceptDroppedPaths(QWidget& widget, PathsUser use);

/// `preferred` if the user may write there, and otherwise their home folder.
[[nodiscard]] QString writableFolder(const QString& preferred);

/// What the user means by `typed`: "~" is their home, and a relative path lies in `folder`. A window has no
/// working folder that its user knows of. Empty stays empty.
[[nodiscard]] QString typedPath(const QString& typed, const QString& folder);

} // namespace apr::gui
