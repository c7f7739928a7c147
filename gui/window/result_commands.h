#pragma once

#include "engine/jobs/job_status.h"
#include "gui/models/workspace.h"

class QWidget;

namespace apr::gui {

/// Verify and Export. They act on the open .apr file, or on the one just made from the open stack, and
/// otherwise ask for a file.
class ResultCommands final : public QObject {
    Q_OBJECT

public:
    ResultCommands(Workspace& workspace, QWidget* window);

    void setFinishedJob(const JobStatus& status);
    void verify();
    void exportFile();

private:
    struct Place {
        std::filesystem::path file;
        int channel = 0;
        int time = 0;
        Voxel voxel{};
    };

    void withFile(const QString& title, const std::function<void(const QString&)>& use);
    void jumpTo(Place place);
    /// True if `file` is the one time point that was last made from the open stack.
    [[nodiscard]] bool isMadeFromStack(const std::filesystem::path& file) const;

    Workspace& m_workspace;
    QWidget* m_window;
    JobStatus m_finished;
    /// Waits for its file to open.
    std::optional<Place> m_pendingPlace;
};

} // namespace apr::gui
