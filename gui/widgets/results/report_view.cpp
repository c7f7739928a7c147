#include "gui/widgets/results/report_view.h"

#include "engine/jobs/verify/verify.h"
#include "gui/models/qt_text.h"
#include "gui/widgets/controls/parts.h"

#include <QHeaderView>
#include <QTreeWidget>

namespace apr::gui {
namespace {

QTreeWidget* table(const QString& name, const QStringList& headings) {
    auto* view = new QTreeWidget;
    nameWidget(view, name);
    view->setHeaderLabels(headings);
    view->setRootIsDecorated(false);
    view->setUniformRowHeights(true);
    view->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    view->setStyleSheet("QTreeView::item { padding: 2px 12px 2px 0; }");
    return view;
}

QString errorText(double error, double noise) {
    return ReportView::tr("%1 (%2 × noise)")
        .arg(numberText(error), QString::number(std::abs(error) / noise, 'f', 2));
}

} // namespace

ReportView::ReportView()
    : m_findings(wrappedLabel("hint")),
      m_errors(
          table(tr("Errors"), {tr("Channel"), tr("Noise"), tr("RMSE"), tr("Largest error"), tr("PSNR")})),
      m_places(table(tr("Places"), {tr("Channel"), tr("Time"), "z", "y", "x", tr("Smoothed error")})),
      m_comparison(column({m_errors, styledLabel("heading", tr("Where the most was lost")),
                           wrappedLabel("hint", tr("Choose a place to see it in the main window. Noise alone "
                                                   "gives values of up to about 1 × noise.")),
                           m_places})) {
    m_errors->setSelectionMode(QAbstractItemView::NoSelection);
    stackIn(this, {m_findings, m_comparison}, 12);
    m_comparison->hide();
    const auto choose = [this](const QTreeWidgetItem* item) {
        const auto place = item->data(0, Qt::UserRole).value<QList<int>>();
        Q_EMIT placeChosen(place[0], place[1], place[2], place[3], place[4]);
    };
    connect(m_places, &QTreeWidget::itemSelectionChanged, this,
            [this, choose] { std::ranges::for_each(m_places->selectedItems(), choose); });
    connect(m_places, &QTreeWidget::itemActivated, this, choose);
}

void ReportView::showReport(const VerifyReport& report) {
    QStringList findings;
    for (const std::string& finding : textsOf(report.findings)) {
        findings << QString::fromStdString(finding);
    }
    m_findings->setText(report.passed() ? findings.join('\n') : QString());
    m_errors->clear();
    m_places->clear();
    bool hasTimes = false;
    for (int index = 0; index < std::ssize(report.channels); ++index) {
        const ChannelReport& channel = report.channels[index];
        const QString name =
            channel.name.empty() ? QString::number(index) : QString::fromStdString(channel.name).left(40);
        const MeasuredError& error = channel.error;
        m_errors->addTopLevelItem(new QTreeWidgetItem(
            {name, numberText(channel.noise), errorText(error.rmse, channel.noise),
             errorText(error.largest, channel.noise),
             std::isfinite(error.psnrDb) ? tr("%1 dB").arg(error.psnrDb, 0, 'f', 1) : tr("no loss")}));
        for (const ErrorPlace& place : channel.places) {
            auto* item =
                new QTreeWidgetItem(m_places, {name, QString::number(place.time), QString::number(place.z),
                                               QString::number(place.y), QString::number(place.x),
                                               QString::fromStdString(lossText(place.inNoise))});
            item->setData(0, Qt::UserRole,
                          QVariant::fromValue(QList{index, place.time, place.z, place.y, place.x}));
            hasTimes |= place.time > 0;
        }
    }
    m_places->setColumnHidden(0, report.channels.size() < 2);
    m_places->setColumnHidden(1, !hasTimes);
    m_comparison->setVisible(!report.channels.empty());
    constexpr int mostRowsShown = 4;
    m_errors->setFixedHeight(m_errors->header()->sizeHint().height() + 2 * m_errors->frameWidth() + 4 +
                             std::min(m_errors->topLevelItemCount(), mostRowsShown) *
                                 m_errors->sizeHintForRow(0));
}

} // namespace apr::gui
