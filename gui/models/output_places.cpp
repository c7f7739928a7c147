#include "gui/models/output_places.h"

#include <QDir>

namespace apr::gui {

QString writableFolder(const QString& preferred) {
    return QFileInfo(preferred).isWritable() ? preferred : QDir::homePath();
}

QString typedPath(const QString& typed, const QString& folder) {
    if (typed == "~" || typed.startsWith("~/")) {
        return QDir::homePath() + typed.mid(1);
    }
    return typed.isEmpty() ? typed : QDir(folder).absoluteFilePath(typed);
}

} // namespace apr::gui
