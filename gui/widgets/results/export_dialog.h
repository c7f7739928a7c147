#pragma once

#include "engine/formats/export/export.h"

#include <QDialog>

class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QListWidget;
class QSpinBox;

namespace apr::gui {

class TaskBar;

/// Asks what to export from an .apr file, and writes it in the background. Closing it stops the work.
class ExportDialog final : public QDialog {
    Q_OBJECT

public:
    explicit ExportDialog(const QString& file, QWidget* parent = nullptr);

Q_SIGNALS:
    void exported(const QString& output);

private:
    void buildForm();
    void showFile(std::shared_ptr<const AprFile> file);
    void applyFormat();
    void followName();
    void browse();
    void refresh();
    void startOrStop();
    void showProblem(const QString& text);
    [[nodiscard]] ExportRequest request() const;

    std::shared_ptr<const AprFile> m_file;
    /// Where the output goes if the user types a name without a folder.
    QString m_folder;
    QWidget* m_choices;
    QFormLayout* m_form;
    QComboBox* m_format;
    QComboBox* m_mode;
    QListWidget* m_channels;
    QSpinBox* m_firstTime;
    QSpinBox* m_lastTime;
    QLineEdit* m_output;
    QLabel* m_status;
    QLabel* m_problem;
    TaskBar* m_task;
    QPushButton* m_start;
};

} // namespace apr::gui
