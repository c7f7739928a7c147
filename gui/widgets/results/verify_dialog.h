#pragma once

#include <QDialog>

#include <filesystem>

class QLabel;

namespace apr::gui {

class ReportView;
class TaskBar;

/// Verifies an .apr file in the background, starting at once, and shows the report. Closing it stops the
/// work.
class VerifyDialog final : public QDialog {
    Q_OBJECT

public:
    explicit VerifyDialog(QString file, QWidget* parent = nullptr);

    /// An empty `source` stands for the one that the file records; if that is gone, the file is checked
    /// alone.
    void verifyAgainst(const QString& source);
    /// The source that the file was compared with; empty if it was checked alone.
    [[nodiscard]] const std::filesystem::path& source() const { return m_usedSource; }

Q_SIGNALS:
    /// As ReportView's, in the coordinates of the .apr file.
    void placeChosen(int channel, int time, int z, int y, int x, double loss = 0);

private:
    [[nodiscard]] QWidget* sourceRow();
    void showOutcome(const QString& verdict, const QString& problem);

    QString m_file;
    std::filesystem::path m_usedSource;
    QLabel* m_source;
    QLabel* m_verdict;
    QLabel* m_problem;
    TaskBar* m_task;
    ReportView* m_report;
};

} // namespace apr::gui
