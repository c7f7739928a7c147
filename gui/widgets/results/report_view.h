#pragma once

#include <QWidget>

class QLabel;
class QTreeWidget;

namespace apr {
struct VerifyReport;
}

namespace apr::gui {

/// What a verification found: the error of each channel, and the places where it is largest.
class ReportView final : public QWidget {
    Q_OBJECT

public:
    ReportView();

    /// An empty report clears it.
    void showReport(const VerifyReport& report);

Q_SIGNALS:
    void placeChosen(int channel, int time, int z, int y, int x);

private:
    QLabel* m_findings;
    QTreeWidget* m_errors;
    QTreeWidget* m_places;
    QWidget* m_comparison;
};

} // namespace apr::gui
