#include "gui/window/menus.h"

#include "gui/views/viewer.h"
#include "gui/widgets/controls/file_dialogs.h"
#include "gui/widgets/panels/preset_chooser.h"
#include "gui/widgets/queue/queue_panel.h"
#include "gui/window/convert_bar.h"
#include "gui/window/help/guide_window.h"
#include "gui/window/help/info_dialogs.h"
#include "gui/window/main_window.h"

#include <QDockWidget>
#include <QMenuBar>
#include <QToolBar>
#include <QToolButton>

namespace apr::gui {
namespace {

QString tr(const char* text) {
    return QObject::tr(text);
}

void addRecentMenu(QMenu* file, Opener& opener) {
    QMenu* menu = file->addMenu(tr("Open &recent"));
    const auto fill = [menu, &opener] {
        menu->clear();
        for (const QString& path : RecentFiles::paths()) {
            menu->addAction(QString(path).replace('&', "&&"), &opener,
                            [&opener, path] { opener.open(path); });
        }
        menu->addSeparator();
        menu->addAction(tr("Clear the list"), &opener.recentFiles(), &RecentFiles::clear);
    };
    QObject::connect(menu, &QMenu::aboutToShow, menu, fill);
}

void fillFileMenu(QMenu* menu, Commands& commands, MainWindow& window) {
    StackModel& stack = window.workspace().stack;
    Opener& opener = window.opener();
    const auto isOpen = [&stack] { return stack.isOpen(); };
    const auto isTunable = [&stack] { return stack.isTunable(); };
    const auto saveView = [&window, &stack](bool allPanes) {
        return [&window, &stack, allPanes] {
            askWhereToSave(&window, tr("Save the view"),
                           QString::fromStdString(stack.description().name + ".png"),
                           tr("PNG images (*.png)"),
                           [&window, allPanes](const QString& file) { window.saveView(file, allPanes); });
        };
    };
    commands.add(menu, {tr("&Open…"), [&opener] { opener.askForStack(); }, "Ctrl+O", "open"});
    commands.add(menu, {tr("Open a &folder…"), [&opener] { opener.askForStackFolder(); }, "Ctrl+Shift+O"});
    commands.add(menu, {tr("Open a folder b&y a pattern…"), [&opener] { opener.askForPattern(); }});
    addRecentMenu(menu, opener);
    commands.add(menu, {tr("Open the &sample"), [&opener] { opener.openSample(); }});
    commands.add(menu, {tr("&Metadata"),
                        [&window, &stack] { showMetadata(&window, stack.description()); },
                        "Ctrl+I",
                        {},
                        isOpen});
    menu->addSeparator();
    commands.add(menu, {tr("&Convert"),
                        [&window] { window.convertBar().convert(); },
                        "Ctrl+Return; Ctrl+Enter",
                        {},
                        isTunable});
    commands.add(menu, {tr("Convert &to…"),
                        [&window] { window.convertBar().askForOutput(true); },
                        "Ctrl+Shift+S",
                        {},
                        isTunable});
    commands.add(menu, {tr("&Verify an .apr file…"), [&window] { window.results().verify(); }, "Ctrl+K"});
    commands.add(menu, {tr("&Export an .apr file…"), [&window] { window.results().exportFile(); }, "Ctrl+E"});
    menu->addSeparator();
    commands.add(menu, {tr("Save this view as &PNG…"), saveView(false), "Ctrl+P", {}, isOpen});
    commands.add(menu, {tr("Save &all views as PNG…"), saveView(true), "Ctrl+Shift+P", {}, isOpen});
    menu->addSeparator();
    commands.add(menu, {tr("C&lose"), [&stack] { stack.close(); }, "Ctrl+W", {}, isOpen});
    commands.add(menu, {tr("&Quit"), [&window] { window.close(); }, "Ctrl+Q"});
}

void fillEditMenu(QMenu* menu, Commands& commands, MainWindow& window) {
    Workspace& workspace = window.workspace();
    SettingsModel& settings = workspace.settings;
    auto* presets = window.findChild<PresetChooser*>();
    const auto isTunable = [&workspace] { return workspace.stack.isTunable(); };
    const auto isCropped = [&settings] { return settings.selection().region.has_value(); };
    const auto toggleCrop = [&settings, &view = workspace.view, isCropped] {
        settings.setRegion(isCropped() ? std::nullopt : std::optional(view.suggestedCropBox()));
    };
    commands.add(menu, {tr("&Undo"), [&settings] { settings.undo(); }, "Ctrl+Z", "undo",
                        [&settings] { return settings.canUndo(); }});
    commands.add(menu, {tr("&Redo"), [&settings] { settings.redo(); }, "Ctrl+Shift+Z", "redo",
                        [&settings] { return settings.canRedo(); }});
    menu->addSeparator();
    commands.add(menu, {tr("&Crop"), toggleCrop, "Ctrl+Shift+X", "crop",
                        [&workspace] { return workspace.stack.isOpen(); }, isCropped});
    menu->addSeparator();
    commands.add(menu, {tr("Back to the &preset"),
                        [&settings] { settings.applyPreset(settings.preset()); },
                        {},
                        {},
                        isTunable});
    commands.add(menu, {tr("&Load settings…"), [presets] { presets->askToLoad(); }, "Ctrl+L", {}, isTunable});
    commands.add(menu,
                 {tr("&Save as a preset…"), [presets] { presets->askToSave(); }, "Ctrl+S", {}, isTunable});
}

void fillHelpMenu(QMenu* menu, Commands& commands, MainWindow& window) {
    const auto showGuide = [&window] {
        auto* guide = window.findChild<GuideWindow*>();
        guide = guide != nullptr ? guide : new GuideWindow(&window);
        guide->show();
        guide->raise();
    };
    commands.add(menu, {tr("&Guide"), showGuide, "F1", "help"});
    commands.add(menu, {tr("&Shortcuts"), [&window] { showShortcuts(&window, *window.menuBar()); }, "?"});
    commands.add(menu, {tr("&About APR Studio"), [&window] { showAbout(&window); }});
}

void buildToolBar(MainWindow& window, const Commands& commands) {
    QToolBar* bar = window.addToolBar(tr("Tool bar"));
    bar->setObjectName("toolBar");
    bar->setMovable(false);
    bar->setIconSize({20, 20});
    const auto add = [bar](QAction* action, Qt::ToolButtonStyle style) {
        bar->addAction(action);
        static_cast<QToolButton*>(bar->widgetForAction(action))->setToolButtonStyle(style);
    };
    const auto addGroup = [&](const QStringList& names, Qt::ToolButtonStyle style) {
        if (!bar->actions().empty()) {
            bar->addSeparator();
        }
        for (const QString& name : names) {
            add(commands.named(name), style);
        }
    };
    addGroup({"Open"}, Qt::ToolButtonTextBesideIcon);
    addGroup({"Undo", "Redo"}, Qt::ToolButtonIconOnly);
    addGroup({"One pane", "Two panes", "Four panes", "Orthogonal planes"}, Qt::ToolButtonIconOnly);
    add(commands.named("3D"), Qt::ToolButtonTextBesideIcon);
    addGroup({"XY", "XZ", "YZ"}, Qt::ToolButtonTextOnly);
    addGroup({"Fit", "Divider in the middle", "Tint suppressed regions", "Crop"},
             Qt::ToolButtonTextBesideIcon);
    addGroup({"Maximum projection"}, Qt::ToolButtonTextBesideIcon);
    add(commands.named("Line profile"), Qt::ToolButtonIconOnly);
    add(commands.named("Measure a box"), Qt::ToolButtonIconOnly);
    auto* space = new QWidget;
    space->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    bar->addWidget(space);
    add(window.queueDock().toggleViewAction(), Qt::ToolButtonTextBesideIcon);
    add(commands.named("Guide"), Qt::ToolButtonTextBesideIcon);
}

} // namespace

void buildMenus(MainWindow& window, Commands& commands) {
    QMenuBar* bar = window.menuBar();
    fillFileMenu(bar->addMenu(tr("&File")), commands, window);
    fillEditMenu(bar->addMenu(tr("&Edit")), commands, window);
    QMenu* view = bar->addMenu(tr("&View"));
    fillViewMenu(view, commands, window.workspace());
    view->addSeparator();
    commands.add(view, {tr("Stack panel"),
                        [&window] { window.setStackPanelWanted(!window.isStackPanelWanted()); },
                        "F9",
                        {},
                        {},
                        [&window] { return window.isStackPanelWanted(); }});
    fillThemeMenu(view->addMenu(tr("Theme")), commands);
    fillGoMenu(bar->addMenu(tr("&Go")), commands, window.workspace(), window.viewer().slicePage());
    QMenu* queue = bar->addMenu(tr("&Queue"));
    queue->addAction(window.queueDock().toggleViewAction());
    queue->addSeparator();
    queue->addActions(window.findChild<QueuePanel*>()->menuActions());
    fillHelpMenu(bar->addMenu(tr("&Help")), commands, window);
    buildToolBar(window, commands);
}

} // namespace apr::gui
