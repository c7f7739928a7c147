#pragma once

#include "gui/models/settings_model.h"

#include <QWidget>

class QComboBox;
class QLabel;

namespace apr::gui {

/// Picks a preset, and loads and saves the user's own. Those are listed again in later runs.
class PresetChooser final : public QWidget {
    Q_OBJECT

public:
    explicit PresetChooser(SettingsModel& settings);

    void askToLoad();
    void askToSave();

private:
    /// From a preset's JSON file or an .apr file.
    void load(QString file);
    void save(const QString& file);
    void remember(const QString& file, bool keep);
    void refresh();
    void choose(int index);

    SettingsModel& m_settings;
    std::vector<NamedSettings> m_builtIn;
    QStringList m_files;
    QComboBox* m_list;
    QLabel* m_description;
    QLabel* m_warning;
    TaskWorker m_worker;
};

} // namespace apr::gui
