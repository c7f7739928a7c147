#pragma once

#include <QString>

namespace apr::gui {

/// `preferred` if the user may write there, and otherwise their home folder.
[[nodiscard]] QString writableFolder(const QString& preferred);

/// What the user means by `typed`: "~" is their home, and a relative path lies in `folder`. A window has no
/// working folder that its user knows of. Empty stays empty.
[[nodiscard]] QString typedPath(const QString& typed, const QString& folder);

} // namespace apr::gui
