#pragma once

#include "engine/formats/export/export.h"

#include <QDialog>

class QCheckBox;
class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QListWidget;
class QSpinBox;

namespace apr::gui {

class TaskBar;

/// Asks what to export from an .apr file with the rest of its series, and writes it in the background.
/// Closing it stops the work.
class ExportDialog final : public QDialog {
    Q_OBJECT

public:
    explicit ExportDialog(const QString& file, QWidget* parent = nullptr);

Q_SIGNALS:
    void exported(const QString& output);

private:
    void buildForm();
    void showSeries(const OpenedSeries& series);
    void applyFormat();
    void followName();
    void browse();
    void refresh();
    void startOrStop();
    void showProblem(const QString& text);
    [[nodiscard]] ExportRequest request() const;

    std::shared_ptr<const AprImage> m_file;
    /// All positions of its source.
    std::vector<SeriesFiles> m_positions;
    QString m_gaps;
    /// Where the output goes if the user types a name without a folder.
    QString m_folder;
    QWidget* m_choices;
    QFormLayout* m_form;
    QComboBox* m_format;
    QComboBox* m_mode;
    QListWidget* m_channels;
    QSpinBox* m_firstTime;
    QSpinBox* m_lastTime;
    QCheckBox* m_allPositions;
    QLineEdit* m_output;
    QLabel* m_status;
    QLabel* m_problem;
    TaskBar* m_task;
    QPushButton* m_start;
};

} // namespace apr::gui
