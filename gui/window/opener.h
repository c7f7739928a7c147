#pragma once

#include "gui/models/task_worker.h"
#include "gui/window/recent_files.h"

class QWidget;

namespace apr::gui {

/// The ways to a stack: dialogs, recent files and drops.
class Opener final : public QObject {
    Q_OBJECT

public:
    Opener(StackModel& stack, QWidget* window);

    void open(const QString& path);
    void openSample();
    void askForStack();
    void askForStackFolder();
    /// One stack is opened, also if it comes as all its files. Several, or a folder tree of them, are a
    /// batch.
    void openOrBatch(const QStringList& paths);

    [[nodiscard]] bool isSearching() const { return !m_finder.isIdle(); }
    [[nodiscard]] RecentFiles& recentFiles() { return m_recent; }

Q_SIGNALS:
    void batchRequested(const QStringList& paths);
    void failed(const QString& message);

private:
    StackModel& m_stack;
    QWidget* m_window;
    RecentFiles m_recent;
    TaskWorker m_finder;
};

} // namespace apr::gui
