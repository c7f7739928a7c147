#pragma once

#include "gui/models/queue/queue_model.h"
#include "gui/models/workspace.h"
#include "gui/window/commands.h"
#include "gui/window/opener.h"
#include "gui/window/result_commands.h"

#include <QMainWindow>

class QStackedWidget;

namespace apr::gui {

class ConvertBar;
class Viewer;

class MainWindow final : public QMainWindow {
    Q_OBJECT

public:
    /// The queue is kept in `queueFile` between runs, if one is given.
    explicit MainWindow(const Gpus& gpus = {}, const std::filesystem::path& queueFile = {});
    ~MainWindow() override;

    [[nodiscard]] Workspace& workspace() { return m_workspace; }
    [[nodiscard]] QueueModel& queue() { return m_queue; }
    [[nodiscard]] Opener& opener() { return m_opener; }
    [[nodiscard]] ResultCommands& results() { return m_results; }
    [[nodiscard]] Viewer& viewer() { return *m_viewer; }
    [[nodiscard]] ConvertBar& convertBar() { return *m_convertBar; }
    [[nodiscard]] QDockWidget& queueDock() { return *m_queueDock; }

    void saveView(const QString& file, bool allPanes);
    [[nodiscard]] bool isStackPanelWanted() const { return m_stackPanelWanted; }
    void setStackPanelWanted(bool wanted);

protected:
    void closeEvent(QCloseEvent* event) override;

private:
    QDockWidget* addDock(const QString& title, Qt::DockWidgetArea area, QWidget* content);
    [[nodiscard]] QWidget* makeStackColumn();
    /// For the open .apr file, or the one just made from the open stack.
    [[nodiscard]] QWidget* makeResultButtons();
    [[nodiscard]] QWidget* makeTuningColumn();
    void makeQueueDock();
    void showStack();
    void restoreLayout();

    QueueModel m_queue;
    Workspace m_workspace;
    Opener m_opener{m_workspace.stack, this};
    ResultCommands m_results{m_workspace.stack, m_workspace.settings,   m_workspace.result,
                             m_workspace.view,  m_workspace.lostPlaces, this};
    Commands m_commands{m_workspace.settings, m_workspace.view};
    TaskWorker m_pictureSaver;
    bool m_stackPanelWanted = true;

    Viewer* m_viewer;
    ConvertBar* m_convertBar;
    QStackedWidget* m_pages;
    QDockWidget* m_stackDock = nullptr;
    QDockWidget* m_tuningDock = nullptr;
    QDockWidget* m_queueDock = nullptr;
};

} // namespace apr::gui
