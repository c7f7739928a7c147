#pragma once

#include "gui/models/task_worker.h"

#include <QWidget>

#include <filesystem>

class QLabel;
class QPushButton;

namespace apr {
struct Job;
}

namespace apr::gui {

class QueueModel;
struct Workspace;

/// The Convert button and where its result goes.
class ConvertBar final : public QWidget {
    Q_OBJECT

public:
    ConvertBar(const Workspace& workspace, QueueModel& queue);

    /// Puts the previewed conversion on the queue. It asks before it replaces a file.
    void convert();
    void askForOutput(bool thenConvert);
    void setOutput(const std::filesystem::path& output);

Q_SIGNALS:
    void queued();
    void refused(const QString& message);

private:
    void suggestOutput();
    void enqueue(Job job, const std::vector<std::filesystem::path>& existing);

    const Workspace& m_workspace;
    QueueModel& m_queue;
    std::filesystem::path m_output;
    /// Once the user has chosen one, it serves the next stacks too.
    std::filesystem::path m_chosenFolder;
    QLabel* m_name;
    QPushButton* m_convert;
    TaskWorker m_diskChecks;
};

} // namespace apr::gui
