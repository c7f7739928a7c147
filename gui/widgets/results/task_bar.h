#pragma once

#include "gui/models/task_worker.h"

#include <QProgressBar>

namespace apr::gui {

/// The progress bar of a dialog, which runs that dialog's long work on a thread of its own.
/// It is visible only while the work runs, and destroying it stops the work.
class TaskBar final : public QProgressBar {
    Q_OBJECT

public:
    /// Runs on the thread, and returns what to do with its result on the GUI thread.
    using Work = std::function<std::function<void()>(const RunControl&)>;

    TaskBar();

    /// Stops any work that still runs.
    void start(Work work);
    void stop();
    [[nodiscard]] bool isRunning() const { return m_running; }

Q_SIGNALS:
    void runningChanged();
    void failed(const apr::Message& message);

private:
    void setRunning(bool running);

    bool m_running = false;
    TaskWorker m_worker;
};

} // namespace apr::gui
