#pragma once

#include "gui/models/task_worker.h"

#include <QObject>
#include <QStringList>

#include <filesystem>

class QWidget;

namespace apr::gui {

class StackModel;

/// The files that were opened last, kept between runs.
class RecentFiles final : public QObject {
    Q_OBJECT

public:
    explicit RecentFiles(const StackModel& stack);

    /// Newest first.
    [[nodiscard]] static QStringList paths();
    void clear();

Q_SIGNALS:
    void changed();
};

/// The ways to a stack: dialogs, recent files and drops.
class Opener final : public QObject {
    Q_OBJECT

public:
    Opener(StackModel& stack, QWidget* window);

    void open(const QString& path);
    void openSample();
    void askForStack();
    void askForStackFolder();
    /// Asks for a folder, and then for what the names in it count.
    void askForPattern();
    /// One stack is opened, also if it comes as all its files. Several, or a folder tree of them, are a
    /// batch. The .apr files of several sources are verified.
    void openOrBatch(const QStringList& paths);

    [[nodiscard]] bool isSearching() const { return !m_finder.isIdle(); }
    [[nodiscard]] RecentFiles& recentFiles() { return m_recent; }

Q_SIGNALS:
    void batchRequested(const QStringList& paths);
    void verificationRequested(const std::vector<std::filesystem::path>& paths);
    void failed(const apr::Message& message);

private:
    StackModel& m_stack;
    QWidget* m_window;
    RecentFiles m_recent;
    TaskWorker m_finder;
};

} // namespace apr::gui
