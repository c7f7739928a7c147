#pragma once

#include <QWidget>

class QLabel;
class QTreeWidget;

namespace apr {
struct ErrorPlace;
struct VerifyReport;
} // namespace apr

namespace apr::gui {

/// What a verification found: what each channel lost and where, and its error.
class ReportView final : public QWidget {
    Q_OBJECT

public:
    ReportView();

    /// An empty report clears it.
    void showReport(const VerifyReport& report);

Q_SIGNALS:
    /// `loss` is ErrorPlace::inNoise for a lost place, and 0 for the voxel with the largest error.
    void placeChosen(int channel, int time, int z, int y, int x, double loss);

private:
    void addPlace(const VerifyReport& report, int channel, const ErrorPlace& place, bool isLost);

    QLabel* m_findings;
    QWidget* m_checks;
    QLabel* m_heading;
    QTreeWidget* m_errors;
    QTreeWidget* m_places;
    QWidget* m_comparison;
};

} // namespace apr::gui
