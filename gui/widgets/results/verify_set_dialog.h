#pragma once

#include <QDialog>

#include <filesystem>

class QLabel;
class QListWidget;
class QPushButton;

namespace apr {
struct SetReport;
}

namespace apr::gui {

class TaskBar;

/// Verifies many .apr files, or folders of them, in the background, and says whether they hold all of their
/// source. It starts at once, and closing it stops the work.
class VerifySetDialog final : public QDialog {
    Q_OBJECT

public:
    /// With `offersDetails`, a button asks for the report on the file in view.
    VerifySetDialog(std::vector<std::filesystem::path> paths, bool offersDetails, QWidget* parent = nullptr);

Q_SIGNALS:
    void detailsRequested();

private:
    /// An empty `source` stands for the one that the files record.
    void verifyAgainst(const QString& source);
    void showReport(const SetReport& report);
    void showOutcome(const QString& verdict, const QString& summary, const QStringList& remarks = {});

    std::vector<std::filesystem::path> m_paths;
    QLabel* m_verdict;
    QLabel* m_summary;
    QLabel* m_source;
    QListWidget* m_remarks;
    TaskBar* m_task;
};

} // namespace apr::gui
