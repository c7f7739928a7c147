#include "gui/window/commands.h"

#include "gui/widgets/controls/theme.h"

#include <QMenu>

namespace apr::gui {

Commands::Commands(const SettingsModel& settings, const ViewModel& view) {
    connect(&view, &ViewModel::changed, this, &Commands::refresh);
    connect(&settings, &SettingsModel::changed, this, &Commands::refresh);
}

QAction* Commands::add(QMenu* menu, Command command) {
    auto* action = new QAction(command.text, this);
    const QString name = QString(command.text).remove('&').remove("…");
    action->setObjectName(name);
    if (!command.keys.isEmpty()) {
        action->setShortcuts(QKeySequence::listFromString(command.keys));
        action->setToolTip(
            QString("%1 (%2)").arg(name, action->shortcut().toString(QKeySequence::NativeText)));
    }
    if (!command.icon.isEmpty()) {
        action->setIcon(themedIcon(command.icon));
        action->setIconVisibleInMenu(false);
    }
    action->setCheckable(static_cast<bool>(command.checked));
    connect(action, &QAction::triggered, this, [this, run = command.run] {
        run();
        refresh();
    });
    menu->addAction(action);
    m_commands.emplace_back(action, std::move(command));
    return action;
}

QAction* Commands::named(const QString& name) const {
    return findChild<QAction*>(name);
}

void Commands::refresh() {
    for (const auto& [action, command] : m_commands) {
        action->setEnabled(!command.enabled || command.enabled());
        if (command.checked) {
            action->setChecked(command.checked());
        }
    }
}

} // namespace apr::gui
