#pragma once

#include "gui/models/workspace.h"

class QWidget;

namespace apr::gui {

/// Verify and Export. They act on the open .apr file, or on the one just made from the open stack, and
/// otherwise ask for a file.
class ResultCommands final : public QObject {
    Q_OBJECT

public:
    ResultCommands(Workspace& workspace, QWidget* window);

    void verify();
    void exportFile();

private:
    struct Place {
        std::filesystem::path file;
        /// What it was verified against.
        std::filesystem::path source;
        int channel = 0;
        int time = 0;
        Voxel voxel{};
    };

    void withFile(const QString& title, const std::function<void(const QString&)>& use);
    void jumpTo(Place place);

    Workspace& m_workspace;
    QWidget* m_window;
    /// Waits for its file to open.
    std::optional<Place> m_pendingPlace;
};

} // namespace apr::gui
