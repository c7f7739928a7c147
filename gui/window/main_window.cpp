#include "gui/window/main_window.h"

#include "engine/base/safe_output.h"
#include "gui/models/qt_text.h"
#include "gui/views/viewer.h"
#include "gui/widgets/controls/file_dialogs.h"
#include "gui/widgets/controls/messages.h"
#include "gui/widgets/controls/parts.h"
#include "gui/widgets/controls/section.h"
#include "gui/widgets/controls/theme.h"
#include "gui/widgets/panels/panels.h"
#include "gui/widgets/panels/payoff_panel.h"
#include "gui/widgets/queue/queue_panel.h"
#include "gui/window/convert_bar.h"
#include "gui/window/menus.h"
#include "gui/window/notices.h"
#include "gui/window/welcome_page.h"

#include <QBuffer>
#include <QCloseEvent>
#include <QDockWidget>
#include <QPushButton>
#include <QScreen>
#include <QScrollArea>
#include <QSettings>
#include <QStackedWidget>
#include <QStatusBar>

namespace apr::gui {
namespace {

constexpr int stackColumnWidth = 262;
constexpr int tuningColumnWidth = 322;
constexpr QSize roomySize{1280, 800};
constexpr int messageMilliseconds = 6000;

} // namespace

MainWindow::MainWindow(const Gpus& gpus, const std::filesystem::path& queueFile)
    : m_queue(gpus, queueFile),
      m_workspace({gpus, [this](std::size_t bytes) { return m_queue.reserveForPreview(bytes); },
                   [this] { return m_queue.giveWay(); }}),
      m_viewer(new Viewer({m_workspace.stack, m_workspace.settings, m_workspace.view, m_workspace.preview,
                           m_workspace.pictures, m_workspace.lostPlaces, m_workspace.measures},
                          {m_workspace.stack, m_workspace.view, m_workspace.display, m_workspace.volume})),
      m_convertBar(new ConvertBar(m_workspace.stack, m_workspace.settings, m_queue)),
      m_pages(new QStackedWidget) {
    m_commands.setParent(this);
    acceptDroppedPaths(*this, [this](const QStringList& paths) { m_opener.openOrBatch(paths); });
    setContextMenuPolicy(Qt::NoContextMenu);
    auto* notices = new Notices(m_workspace.stack, m_workspace.settings, m_workspace.preview);
    m_pages->addWidget(makeWelcomePage(m_opener));
    m_pages->addWidget(m_viewer);
    m_pages->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    m_pages->setMinimumSize(340, 240);
    setCentralWidget(column({notices, m_pages}, 0));
    setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
    m_stackDock = addDock(tr("Stack"), Qt::LeftDockWidgetArea, makeStackColumn());
    m_tuningDock = addDock(tr("Tuning"), Qt::RightDockWidgetArea, makeTuningColumn());
    makeQueueDock();
    statusBar()->setSizeGripEnabled(false);
    statusBar()->addWidget(makeCursorLabel(m_workspace.stack, m_workspace.cursor), 1);
    statusBar()->addPermanentWidget(
        makeActivityLabel(m_workspace.stack, m_workspace.view, m_workspace.preview));
    buildMenus(*this, m_commands);

    StackModel& stack = m_workspace.stack;
    connect(&stack, &StackModel::stackChanged, this, &MainWindow::showStack);
    connect(&stack, &StackModel::openingStarted, this,
            [this](const QString& name) { statusBar()->showMessage(tr("Opening %1…").arg(name)); });
    connect(&stack, &StackModel::openingEnded, statusBar(), &QStatusBar::clearMessage);
    // A series of .apr files starts at the time point of the one that was opened.
    connect(&stack, &StackModel::descriptionChanged, this, [this, &stack] {
        const std::vector<std::filesystem::path>& files = stack.description().files;
        const auto opened = std::ranges::find(files, stack.stack().path);
        if (stack.stack().apr && files.size() > 1 && opened != files.end()) {
            m_workspace.view.setTime(static_cast<int>(opened - files.begin()));
        }
    });
    connect(&m_workspace.image, &ImageModel::failed, notices, &Notices::showError);
    connect(&m_workspace.lostPlaces, &LostPlacesModel::failed, notices, &Notices::showError);
    connect(&m_workspace.measures, &MeasureModel::failed, notices, &Notices::showError);
    connect(&m_workspace.volume, &VolumeModel::failed, notices, &Notices::showError);
    connect(&m_opener, &Opener::verificationRequested, &m_results, &ResultCommands::verifyFiles);
    connect(&m_opener, &Opener::failed, notices, &Notices::showError);
    connect(&m_pictureSaver, &TaskWorker::failed, notices, &Notices::showError);
    connect(m_convertBar, &ConvertBar::refused, notices, &Notices::showError);
    connect(m_convertBar, &ConvertBar::queued, notices, &Notices::clearError);
    restoreLayout();
}

MainWindow::~MainWindow() {
    // The widgets use the models, which as members would otherwise go first.
    hide();
    qDeleteAll(findChildren<QDialog*>(Qt::FindDirectChildrenOnly));
    qDeleteAll(QList<QWidget*>{m_stackDock, m_tuningDock, m_queueDock, takeCentralWidget()});
}

QDockWidget* MainWindow::addDock(const QString& title, Qt::DockWidgetArea area, QWidget* content) {
    auto* dock = new QDockWidget(title, this);
    dock->setObjectName(title);
    dock->setFeatures(QDockWidget::DockWidgetClosable);
    dock->setTitleBarWidget(new QWidget);
    dock->setWidget(content);
    addDockWidget(area, dock);
    return dock;
}

QWidget* MainWindow::makeStackColumn() {
    auto* selection =
        new Section(tr("What to convert"),
                    makeSelectionPanel(m_workspace.stack, m_workspace.settings, m_workspace.view), true);
    auto* noise =
        new Section(tr("Noise and background"), makeNoisePanel(m_workspace.view, m_workspace.curves), false);
    connect(&m_workspace.stack, &StackModel::stackChanged, this, [this, selection, noise] {
        selection->setTitle(m_workspace.stack.stack().apr ? tr("What to export") : tr("What to convert"));
        noise->setVisible(m_workspace.stack.isTunable());
    });
    QWidget* content = scrollingColumn(
        {makeFactsPanel(m_workspace.stack),
         new Section(tr("Display"),
                     makeDisplayPanel(m_workspace.stack, m_workspace.view, m_workspace.display), true),
         selection, noise});
    content->setMinimumWidth(stackColumnWidth);
    return content;
}

QWidget* MainWindow::makeResultButtons() {
    QPushButton* verify = pushButton(tr("Verify…"), tr("Check the file, and compare it with its source"));
    QPushButton* exportFile =
        pushButton(tr("Export…"), tr("Write voxels for Fiji, or particles for ParaView"));
    connect(verify, &QPushButton::clicked, &m_results, &ResultCommands::verify);
    connect(exportFile, &QPushButton::clicked, &m_results, &ResultCommands::exportFile);
    QPushButton* compare =
        pushButton(tr("Compare with the original"), tr("Open the raw data beside this file"));
    connect(compare, &QPushButton::clicked, &m_results, &ResultCommands::compareWithOriginal);
    QPushButton* open = pushButton(tr("Open the .apr"), tr("Show the file that was made from this stack"));
    connect(open, &QPushButton::clicked, this, [this] { m_opener.open(toText(m_results.fileInView())); });
    QWidget* buttons = column({compare, row({verify, open, exportFile})});
    const auto refresh = [=, this] {
        const Stack& stack = m_workspace.stack.stack();
        buttons->setVisible(stack.apr || !m_results.fileInView().empty());
        compare->setVisible(stack.apr && !stack.original);
        open->setVisible(!stack.apr);
    };
    connect(&m_workspace.stack, &StackModel::descriptionChanged, buttons, refresh);
    connect(&m_workspace.result, &ResultModel::changed, buttons, refresh);
    return buttons;
}

QWidget* MainWindow::makeTuningColumn() {
    QWidget* aprPanel = makeAprPanel(m_workspace.stack);
    QWidget* tuningPanel = makeTuningPanel(m_workspace.stack, m_workspace.settings, m_workspace.view,
                                           m_workspace.preview, m_workspace.curves);
    auto* payoff =
        new PayoffPanel({m_workspace.stack, m_workspace.settings, m_workspace.result, m_workspace.view,
                         m_workspace.image, m_workspace.preview},
                        makeLostPlacesPanel(m_workspace.stack, m_workspace.settings, m_workspace.result,
                                            m_workspace.view, m_workspace.lostPlaces),
                        column({makeResultButtons(), m_convertBar}));
    payoff->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);

    connect(&m_workspace.stack, &StackModel::stackChanged, this, [=, this] {
        const bool tunable = m_workspace.stack.isTunable();
        tuningPanel->setVisible(tunable);
        m_convertBar->setVisible(tunable);
        aprPanel->setVisible(!tunable);
    });
    QWidget* content = column({tuningPanel, aprPanel, payoff}, 0);
    content->setMinimumWidth(tuningColumnWidth);
    return content;
}

void MainWindow::makeQueueDock() {
    auto* panel = new QueuePanel(m_queue, [this] {
        return CurrentSettings{m_workspace.settings.settings(), m_workspace.heldSettings(),
                               m_workspace.stack.stack().options,
                               m_workspace.settings.selection().singleFile};
    });
    m_queueDock = addDock(tr("Queue"), Qt::BottomDockWidgetArea, panel);
    QAction* toggle = m_queueDock->toggleViewAction();
    toggle->setIcon(themedIcon("queue"));
    toggle->setIconVisibleInMenu(false);
    toggle->setShortcut(QKeySequence("Ctrl+J"));

    connect(panel, &QueuePanel::openRequested, &m_opener, &Opener::open);
    connect(panel, &QueuePanel::resultsDropped, &m_opener, &Opener::openOrBatch);
    connect(&m_opener, &Opener::batchRequested, panel, &QueuePanel::addPaths);
    connect(&m_queue, &QueueModel::rowsInserted, m_queueDock, &QWidget::show);
    connect(m_convertBar, &ConvertBar::queued, m_queueDock, &QWidget::show);
    connect(&m_queue, &QueueModel::jobFinished, this, [this](const JobStatus& status) {
        m_workspace.result.offer(status);
        if (status.state == JobState::Failed) {
            m_queueDock->show();
        }
    });
}

void MainWindow::showStack() {
    const StackModel& stack = m_workspace.stack;
    m_pages->setCurrentIndex(stack.isOpen() ? 1 : 0);
    m_stackDock->setVisible(stack.isOpen() && m_stackPanelWanted);
    m_tuningDock->setVisible(stack.isOpen());
    setWindowTitle(stack.isOpen() ? toText(stack.stack().path.filename()) + " — APR Studio" : "APR Studio");
    if (stack.isOpen()) {
        m_viewer->slicePage()->setFocus();
    }
}

void MainWindow::setStackPanelWanted(bool wanted) {
    m_stackPanelWanted = wanted;
    showStack();
}

void MainWindow::saveView(const QString& file, bool allPanes) {
    m_pictureSaver.submit(0, [this, file, image = m_viewer->snapshot(allPanes)](const TaskContext& context) {
        QBuffer png;
        image.save(&png, "PNG");
        writeFileSafely(toPath(file), std::string_view(png.data()), true);
        context.deliver(
            [this, file] { statusBar()->showMessage(tr("Saved %1").arg(file), messageMilliseconds); });
    });
}

void MainWindow::restoreLayout() {
    const QSettings stored;
    if (!restoreGeometry(stored.value("window/geometry").toByteArray())) {
        const QSize room = screen()->availableSize();
        resize((room * 0.85).expandedTo(roomySize).boundedTo(room));
        // The frame's size is not known yet, and it would push the status bar off a small screen.
        if (room.height() < roomySize.height() + 50) {
            setWindowState(Qt::WindowMaximized);
        }
    }
    if (!restoreState(stored.value("window/docks").toByteArray())) {
        resizeDocks({m_stackDock, m_tuningDock}, {stackColumnWidth, tuningColumnWidth}, Qt::Horizontal);
        resizeDocks({m_queueDock}, {170}, Qt::Vertical);
    }
    m_queueDock->setVisible(m_queue.hasUnfinishedJobs() || !m_queue.notice().isEmpty());
    m_stackPanelWanted = stored.value("window/stackPanel", true).toBool();
    m_workspace.view.restoreState();
    showStack();
}

void MainWindow::closeEvent(QCloseEvent* event) {
    if (m_queue.hasUnfinishedJobs() &&
        !confirm(this, tr("The queue is not finished: %1.").arg(m_queue.summary()),
                 tr("Unfinished jobs leave no partial files, and wait on the queue the next time you start."),
                 tr("Quit"))) {
        event->ignore();
        return;
    }
    QSettings stored;
    stored.setValue("window/geometry", saveGeometry());
    stored.setValue("window/docks", saveState());
    stored.setValue("window/stackPanel", m_stackPanelWanted);
    m_workspace.view.saveState();
}

} // namespace apr::gui
