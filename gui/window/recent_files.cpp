#include "gui/window/recent_files.h"

#include "gui/models/qt_text.h"
#include "gui/models/stack_model.h"

#include <QSettings>

namespace apr::gui {
namespace {

constexpr const char* key = "recent/files";
constexpr int keptFiles = 8;

} // namespace

RecentFiles::RecentFiles(const StackModel& stack) {
    connect(&stack, &StackModel::stackChanged, this, [this, &stack] {
        if (stack.isOpen() && !stack.stack().isSample) {
            QStringList list = paths();
            list.prepend(toText(stack.stack().path));
            list.removeDuplicates();
            QSettings().setValue(key, list.mid(0, keptFiles));
            Q_EMIT changed();
        }
    });
}

QStringList RecentFiles::paths() {
    return QSettings().value(key).toStringList();
}

void RecentFiles::clear() {
    QSettings().remove(key);
    Q_EMIT changed();
}

} // namespace apr::gui
