#pragma once

#include "gui/models/task_worker.h"

#include <QWidget>

#include <filesystem>

class QCheckBox;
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

    /// Puts the previewed conversion on the queue, by default for every series of the stack. It asks before
    /// it replaces a file.
    void convert();
    void askForOutput(bool thenConvert);
    void setOutput(const std::filesystem::path& output);

Q_SIGNALS:
    void queued();
    void refused(const apr::Message& message);

private:
    void startNewStack();
    void showOutput();
    void enqueue(std::vector<Job> jobs, const std::vector<std::filesystem::path>& existing);

    const StackModel& m_stack;
    const SettingsModel& m_settings;
    QueueModel& m_queue;
    /// The name that the user has given; if it is empty, one is generated in `m_folder`.
    std::filesystem::path m_output;
    std::filesystem::path m_folder;
    QString m_shownOutput;
    /// The file or folder of the open stack, which stays while its series changes.
    std::filesystem::path m_input;
    /// The folder that the user last chose, which the next stacks get too; empty until then.
    std::filesystem::path m_chosenFolder;
    QCheckBox* m_allSeries;
    QLabel* m_name;
    QPushButton* m_convert;
    TaskWorker m_diskChecks;
};

} // namespace apr::gui
