#include "gui/window/opener.h"

#include "engine/readers/find_sources.h"
#include "gui/controls/file_dialogs.h"
#include "gui/models/qt_text.h"
#include "gui/models/stack_model.h"

namespace apr::gui {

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
    askForFile(m_window, tr("Open a stack or an .apr file"), imageFilter(),
               [this](const QString& path) { open(path); });
}

void Opener::askForStackFolder() {
    askForFolder(m_window, tr("Open a folder of planes or an OME-Zarr"),
                 [this](const QString& path) { openOrBatch({path}); });
}

void Opener::openOrBatch(const QStringList& paths) {
    if (paths.size() > 1) {
        Q_EMIT batchRequested(paths);
        return;
    }
    m_finder.submit(0, [this, path = paths.front()](const TaskContext& context) {
        std::vector<std::filesystem::path> found;
        if (std::filesystem::is_directory(toPath(path))) {
            found = findSources(toPath(path), context.control);
        }
        context.deliver([this, path, found] {
            if (found.size() > 1) {
                Q_EMIT batchRequested({path});
            } else {
                m_stack.open(found.empty() ? toPath(path) : found.front());
            }
        });
    });
}

} // namespace apr::gui
