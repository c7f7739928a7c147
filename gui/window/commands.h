#pragma once

#include "gui/models/settings_model.h"
#include "gui/models/view_model.h"

#include <QKeySequence>

class QAction;
class QMenu;
class QWidget;

namespace apr::gui {

/// An entry of a menu, as data.
struct Command {
    QString text;
    std::function<void()> run;
    /// In Qt's portable form; "; " separates alternatives.
    QString keys = {};
    QString icon = {};
    /// If empty, the command is always enabled.
    std::function<bool()> enabled = {};
    /// Given for a command that shows a tick.
    std::function<bool()> checked = {};
};

/// Makes actions, and keeps them enabled and ticked as the models change.
class Commands final : public QObject {
    Q_OBJECT

public:
    Commands(const SettingsModel& settings, const ViewModel& view);

    /// The action's object name is its text without "&" and "…".
    QAction* add(QMenu* menu, Command command);
    [[nodiscard]] QAction* named(const QString& name) const;

    /// It follows the settings and the view by itself.
    void refresh();

private:
    std::vector<std::pair<QAction*, Command>> m_commands;
};

} // namespace apr::gui
