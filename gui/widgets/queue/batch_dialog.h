#pragma once

#include "engine/formats/readers/image_source.h"
#include "engine/tuning/settings/settings.h"
#include "gui/models/queue/batch_draft.h"

#include <QDialog>

#include <functional>

class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;
class QTreeView;

namespace apr::gui {

/// What the user has tuned in the window, for a batch of other stacks.
struct CurrentSettings {
    /// Automatic thresholds are found again for each stack.
    Settings settings;
    /// The same with every threshold set to the open stack's value; empty until those are known.
    std::optional<Settings> held;
    /// How the open stack was opened.
    SourceOptions source;
    bool singleFile = false;
};

using CurrentSettingsSource = std::function<CurrentSettings()>;

/// Lists stacks with the outputs they would get, and adds them to the queue once no names clash.
class BatchDialog final : public QDialog {
    Q_OBJECT

public:
    BatchDialog(QueueModel& queue, CurrentSettings current, QWidget* parent = nullptr);

    void addPaths(const QStringList& paths) { m_draft.addPaths(paths); }
    void accept() override;

private:
    [[nodiscard]] QLayout* makeListButtons();
    [[nodiscard]] QLayout* makeForm();
    [[nodiscard]] QLayout* makeButtons();
    void addPreset(const QString& name, const Settings& settings);
    void loadPreset(const QString& path);
    void applyChoices();
    void showStatus();

    QueueModel& m_queue;
    BatchDraft m_draft;
    std::optional<Settings> m_held;
    SourceOptions m_corrections;
    /// One for each entry of `m_preset`; the window's current settings come first.
    std::vector<Settings> m_presets;
    QTreeView* m_table;
    QComboBox* m_preset;
    QComboBox* m_thresholds;
    QLineEdit* m_folder;
    QLineEdit* m_pattern;
    QCheckBox* m_correct;
    QCheckBox* m_singleFile;
    QCheckBox* m_overwrite;
    QLabel* m_status;
    QPushButton* m_saveScript = nullptr;
    QPushButton* m_add = nullptr;
};

} // namespace apr::gui
