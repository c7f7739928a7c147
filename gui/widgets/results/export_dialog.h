#pragma once

#include "engine/formats/export/export.h"
#include "gui/models/task_worker.h"

#include <QDialog>

class QCheckBox;
class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QListWidget;
class QSpinBox;

namespace apr::gui {

class RangeBoxes;
class TaskBar;

/// Asks what to export from an .apr file with the rest of its series, and writes it in the background.
/// Closing it stops the work.
class ExportDialog final : public QDialog {
    Q_OBJECT

public:
    explicit ExportDialog(const QString& file, QWidget* parent = nullptr);

    /// In the file's voxels; empty for all of them.
    void setRegion(const std::optional<Box>& region);

Q_SIGNALS:
    void exported(const QString& output);
    /// By the user, in this dialog.
    void regionEdited(const std::optional<apr::Box>& region);

private:
    void buildForm();
    [[nodiscard]] QWidget* makeRegionBoxes();
    void showSeries(const OpenedSeries& series);
    void applyFormat();
    void followName();
    void browse();
    void refresh();
    void showRegion();
    void estimateSize();
    void showSize();
    void startOrStop();
    void showProblem(const QString& text);
    [[nodiscard]] ExportRequest request() const;

    std::shared_ptr<const AprImage> m_file;
    /// All positions of its source.
    std::vector<SeriesFiles> m_positions;
    QString m_gaps;
    std::optional<Box> m_region;
    /// What `m_bytes` is for, or will be.
    std::optional<ExportRequest> m_estimated;
    std::optional<std::uint64_t> m_bytes;
    /// Where the output goes if the user types a name without a folder.
    QString m_folder;
    QWidget* m_choices;
    QFormLayout* m_form;
    QComboBox* m_format;
    QComboBox* m_zarrVersion;
    QComboBox* m_mode;
    QComboBox* m_downsampling;
    QCheckBox* m_crop;
    std::array<RangeBoxes*, 3> m_ranges{};
    QListWidget* m_channels;
    QSpinBox* m_firstTime;
    QSpinBox* m_lastTime;
    QCheckBox* m_uncompressed;
    QCheckBox* m_allPositions;
    QLineEdit* m_output;
    QLabel* m_size;
    QLabel* m_status;
    QLabel* m_problem;
    TaskBar* m_task;
    QPushButton* m_start;
    TaskWorker m_estimator;
};

} // namespace apr::gui
