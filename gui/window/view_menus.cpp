#include "gui/window/menus.h"

#include "gui/models/workspace.h"
#include "gui/widgets/controls/theme.h"
#include "gui/window/commands.h"

#include <QActionGroup>
#include <QMenu>

namespace apr::gui {
namespace {

constexpr double zoomStep = 1.4142135623730951;

QString tr(const char* text) {
    return QObject::tr(text);
}

void addLayouts(QMenu* menu, Commands& commands, Workspace& workspace) {
    ViewModel& view = workspace.view;
    const auto isOpen = [&workspace] { return workspace.stack.isOpen(); };
    const auto isDeep = [&workspace] { return workspace.stack.description().shape.z > 1; };
    // VTK casts no rays through a volume that is one voxel thick.
    const auto isVolume = [&workspace] {
        const Shape shape = workspace.stack.description().shape;
        return std::min({shape.z, shape.y, shape.x}) > 1;
    };
    const auto addLayout = [&](const QString& text, const char* keys, const char* icon, Layout layout,
                               std::function<bool()> enabled) {
        commands.add(menu, {text, [&view, layout] { view.setLayout(layout); }, keys, icon, std::move(enabled),
                            [&view, layout] { return view.layout() == layout && !view.is3D(); }});
    };
    addLayout(tr("One pane"), "Ctrl+1", "one_pane", Layout::One, isOpen);
    addLayout(tr("Two panes"), "Ctrl+2", "two_panes", Layout::Two, isOpen);
    addLayout(tr("Four panes"), "Ctrl+4", "four_panes", Layout::Four, isOpen);
    addLayout(tr("Orthogonal planes"), "Ctrl+Shift+H", "orthogonal", Layout::Orthogonal, isDeep);
    commands.add(menu, {tr("3D"), [&view] { view.set3D(!view.is3D()); }, "Ctrl+Y", "cube", isVolume,
                        [&view] { return view.is3D(); }});
    menu->addSeparator();
    const auto addPlane = [&](const QString& text, const char* keys, Orientation orientation,
                              std::function<bool()> enabled) {
        commands.add(menu, {text,
                            [&view, orientation] { view.setOrientation(orientation); },
                            keys,
                            {},
                            std::move(enabled),
                            [&view, orientation] {
                                return view.orientation(0) == orientation &&
                                       view.layout() != Layout::Orthogonal && !view.is3D();
                            }});
    };
    addPlane("XY", "Z", Orientation::XY, isOpen);
    addPlane("XZ", "Y", Orientation::XZ, isDeep);
    addPlane("YZ", "X", Orientation::YZ, isDeep);
}

void addContents(QMenu* menu, Commands& commands, Workspace& workspace) {
    ViewModel& view = workspace.view;
    for (const ContentInfo& info : contentTable()) {
        commands.add(menu, {info.title,
                            [&view, &info] {
                                view.set3D(false);
                                view.setContent(view.activePane(), info.content);
                            },
                            {},
                            {},
                            [&view, &info] { return view.canShow(info.content); },
                            [&view, &info] { return view.content(view.activePane()) == info.content; }});
    }
}

void addSteps(QMenu* menu, Commands& commands, Workspace& workspace, QWidget* slicePage) {
    ViewModel& view = workspace.view;
    const auto addLocal = [&](QMenu* to, const QString& text, const char* keys, std::function<void()> run) {
        QAction* action = commands.add(
            to, {text, std::move(run), keys, {}, [&workspace] { return workspace.stack.isOpen(); }});
        action->setShortcutContext(Qt::WidgetWithChildrenShortcut);
        slicePage->addAction(action);
    };
    addLocal(menu, tr("Next slice"), "Right; Up", [&view] { view.setSlice(view.slice() + 1); });
    addLocal(menu, tr("Previous slice"), "Left; Down", [&view] { view.setSlice(view.slice() - 1); });
    addLocal(menu, tr("First slice"), "Home", [&view] { view.setSlice(0); });
    addLocal(menu, tr("Last slice"), "End", [&view] { view.setSlice(view.sliceCount() - 1); });
    QMenu* pan = menu->addMenu(tr("Pan"));
    const auto addPan = [&](const QString& text, const char* keys, QPointF direction) {
        addLocal(pan, text, keys, [&view, direction] {
            view.pan(view.activePane(), -direction * view.geometry(0).screen.height() / 6);
        });
    };
    addPan(tr("Pan left"), "Ctrl+Left", {-1, 0});
    addPan(tr("Pan right"), "Ctrl+Right", {1, 0});
    addPan(tr("Pan up"), "Ctrl+Up", {0, -1});
    addPan(tr("Pan down"), "Ctrl+Down", {0, 1});
}

void addLostPlaces(QMenu* menu, Commands& commands, LostPlacesModel& places) {
    const auto any = [&places] { return places.canStep(); };
    commands.add(menu, {tr("Next lost place"), [&places] { places.step(1); }, "N", {}, any});
    commands.add(menu, {tr("Previous lost place"), [&places] { places.step(-1); }, "B", {}, any});
    QObject::connect(&places, &LostPlacesModel::changed, &commands, &Commands::refresh);
}

void addChecks(QMenu* menu, Commands& commands, Workspace& workspace) {
    ViewModel& view = workspace.view;
    MeasureModel& measures = workspace.measures;
    const StackModel& stack = workspace.stack;
    commands.add(menu, {tr("Composite of the channels"),
                        [&view] { view.setComposite(!view.isComposite()); },
                        "O",
                        {},
                        [&stack] { return stack.description().channelCount() > 1; },
                        [&view] { return view.isComposite(); }});
    commands
        .add(menu, {tr("Maximum projection"), [&view] { view.setProjecting(!view.isProjecting()); }, "P",
                    "projection", [&stack] { return stack.description().shape.z > 1; },
                    [&view] { return view.isProjecting(); }})
        ->setIconText(tr("Max"));
    const auto addTool = [&](const QString& text, const char* keys, const char* icon, Tool tool) {
        const auto toggle = [&view, &measures, tool] {
            view.set3D(false);
            measures.setTool(measures.tool() == tool ? Tool::None : tool);
        };
        commands.add(menu, {text, toggle, keys, icon, [&stack] { return stack.isOpen(); },
                            [&measures, tool] { return measures.tool() == tool; }});
    };
    addTool(tr("Line profile"), "L", "profile", Tool::Line);
    addTool(tr("Measure a box"), "R", "measure_box", Tool::Box);
    QObject::connect(&measures, &MeasureModel::changed, &commands, &Commands::refresh);
}

void addZooms(QMenu* menu, Commands& commands, Workspace& workspace) {
    ViewModel& view = workspace.view;
    const auto isOpen = [&workspace] { return workspace.stack.isOpen(); };
    const auto zoomBy = [&workspace, &view](double factor) {
        return [&workspace, &view, factor] {
            view.is3D() ? workspace.volume.zoomBy(factor) : view.setZoom(view.zoom() * factor);
        };
    };
    const auto fit = [&workspace] {
        workspace.view.fit();
        workspace.volume.resetCamera();
    };
    const auto reset = [&workspace, &view, fit] {
        const Shape shape = workspace.stack.description().shape;
        view.setPosition({shape.z / 2, shape.y / 2, shape.x / 2});
        view.setDivider(0.5);
        fit();
    };
    commands.add(menu, {tr("Zoom in"), zoomBy(zoomStep), "+; =", {}, isOpen});
    commands.add(menu, {tr("Zoom out"), zoomBy(1 / zoomStep), "-", {}, isOpen});
    commands.add(menu, {tr("Zoom to 100%"), [&view] { view.setZoom(1); }, "Ctrl+0", {}, isOpen});
    commands.add(menu, {tr("Fit"), fit, "F", "fit", isOpen});
    commands.add(menu, {tr("Reset the view"), reset, "Ctrl+R", {}, isOpen});
}

} // namespace

void fillViewMenu(QMenu* menu, Commands& commands, Workspace& workspace) {
    ViewModel& view = workspace.view;
    const auto canTint = [&view] { return view.canShow(Content::Gradient); };
    const auto canCompare = [&view] { return view.canShow(Content::Compare); };
    const auto divideAt = [&view](double share) {
        return [&view, share] {
            view.reveal(Content::Compare);
            view.setDivider(share);
        };
    };
    addLayouts(menu, commands, workspace);
    menu->addSeparator();
    addChecks(menu, commands, workspace);
    menu->addSeparator();
    addContents(menu->addMenu(tr("Show in this pane")), commands, workspace);
    commands.add(menu, {tr("Divider left: all APR"), divideAt(0), "1", {}, canCompare});
    commands.add(menu, {tr("Divider in the middle"), divideAt(0.5), "2", "compare", canCompare})
        ->setIconText(tr("Before / after"));
    commands.add(menu, {tr("Divider right: all original"), divideAt(1), "3", {}, canCompare});
    commands
        .add(menu, {tr("Tint suppressed regions"),
                    [&view] { view.setTints(view.tints() == 0 ? ViewModel::allTints : 0); }, "T", "tint",
                    canTint, [&view] { return view.tints() != 0; }})
        ->setIconText(tr("Tint"));
    commands.add(menu, {tr("Mark lost places"),
                        [&view] { view.setMarksLostPlaces(!view.marksLostPlaces()); },
                        "M",
                        {},
                        [&workspace] { return workspace.stack.isOpen(); },
                        [&view] { return view.marksLostPlaces(); }});
    commands.add(menu, {tr("Auto contrast"),
                        [&workspace] { workspace.display.autoContrast(); },
                        "A",
                        {},
                        [&workspace] { return workspace.stack.isOpen(); }});
}

void fillGoMenu(QMenu* menu, Commands& commands, Workspace& workspace, QWidget* slicePage) {
    ViewModel& view = workspace.view;
    const auto channels = [&workspace] { return workspace.stack.description().channelCount(); };
    const auto hasTimes = [&workspace] { return workspace.stack.description().timePoints > 1; };
    addSteps(menu, commands, workspace, slicePage);
    menu->addSeparator();
    commands.add(menu, {tr("Next channel"),
                        [&view, channels] { view.setChannel((view.channel() + 1) % channels()); },
                        "C",
                        {},
                        [channels] { return channels() > 1; }});
    commands.add(menu,
                 {tr("Next time point"), [&view] { view.setTime(view.time() + 1); }, ".", {}, hasTimes});
    commands.add(menu,
                 {tr("Previous time point"), [&view] { view.setTime(view.time() - 1); }, ",", {}, hasTimes});
    menu->addSeparator();
    addLostPlaces(menu, commands, workspace.lostPlaces);
    menu->addSeparator();
    addZooms(menu, commands, workspace);
    commands.add(menu, {tr("Focus the views"), [slicePage] { slicePage->setFocus(); }, "Esc"});
}

void fillThemeMenu(QMenu* menu, Commands& commands) {
    auto* group = new QActionGroup(menu);
    const auto add = [&](const QString& text, Theme theme) {
        QAction* action = group->addAction(commands.add(menu, {text, [theme] { chooseTheme(theme); }}));
        action->setCheckable(true);
        action->setChecked(chosenTheme() == theme);
    };
    add(tr("As the system"), Theme::System);
    add(tr("Light"), Theme::Light);
    add(tr("Dark"), Theme::Dark);
}

} // namespace apr::gui
