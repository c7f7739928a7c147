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
class SettingsModel;
class StackModel;

/// The Convert button and where its result goes.
class ConvertBar final : public QWidget {
    Q_OBJECT

public:
    ConvertBar(const StackModel& stack, const SettingsModel& settings, QueueModel& queue);

    /// Puts the previewed conversion on the queue. It asks before it replaces a file.
    void convert();
    void askForOutput(bool thenConvert);
    void setOutput(const std::filesystem::path& output);

Q_SIGNALS:
    void queued();
    void refused(const apr::Message& message);

private:
    void suggestOutput();
    void enqueue(Job job, const std::vector<std::filesystem::path>& existing);

    const StackModel& m_stack;
    const SettingsModel& m_settings;
    QueueModel& m_queue;
    std::filesystem::path m_output;
    /// The folder that the user last chose, which the next stacks get too; empty until then.
    std::filesystem::path m_chosenFolder;
    QLabel* m_name;
    QPushButton* m_convert;
    TaskWorker m_diskChecks;
};

} // namespace apr::gui
