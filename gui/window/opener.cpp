#include "gui/window/opener.h"

#include "gui/models/qt_text.h"
#include "gui/models/stack_model.h"
#include "gui/models/stack_search.h"
#include "gui/widgets/controls/file_dialogs.h"
#include "gui/widgets/panels/pattern_dialog.h"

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

Opener::Opener(StackModel& stack, QWidget* window) : m_stack(stack), m_window(window), m_recent(stack) {
    connect(&m_finder, &TaskWorker::failed, this, &Opener::failed);
}

void Opener::open(const QString& path) {
    m_finder.cancelAll();
    m_stack.open(toPath(path));
}

void Opener::openSample() {
    m_finder.cancelAll();
    m_stack.openSample();
}

void Opener::askForStack() {
    askForImages(m_window, tr("Open a stack or an .apr file"),
                 [this](const QStringList& paths) { openOrBatch(paths); });
}

void Opener::askForStackFolder() {
    askForFolder(m_window, tr("Open a folder of planes or of .apr files, or an OME-Zarr"),
                 [this](const QString& path) { openOrBatch({path}); });
}

void Opener::askForPattern() {
    askForFolder(m_window, tr("Open a folder by a pattern of names"),
                 [this](const QString& path) { editPattern(m_window, m_stack, toPath(path), {}); });
}

void Opener::openOrBatch(const QStringList& paths) {
    m_finder.submit(0, [this, paths](const TaskContext& context) {
        std::vector<std::filesystem::path> files;
        for (const QString& path : paths) {
            files.push_back(std::filesystem::absolute(toPath(path)));
        }
        context.deliver([this, paths, files, stack = soleStackIn(files, context.control),
                         areResults = areAllResults(files)] {
            if (stack) {
                m_stack.open(*stack);
            } else if (areResults) {
                Q_EMIT verificationRequested(files);
            } else {
                Q_EMIT batchRequested(paths);
            }
        });
    });
}

} // namespace apr::gui
