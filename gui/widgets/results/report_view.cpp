#include "gui/widgets/results/report_view.h"

#include "engine/jobs/verify/verify.h"
#include "gui/models/qt_text.h"
#include "gui/widgets/controls/parts.h"
#include "gui/widgets/controls/section.h"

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

constexpr int lossRole = Qt::UserRole + 1;

QString nameOf(const ChannelReport& channel) {
    return channel.name.empty() ? QString::number(channel.channel)
                                : QString::fromStdString(channel.name).left(20);
}

QTreeWidgetItem* errorsItem(const ChannelReport& channel) {
    const MeasuredError& error = channel.error;
    auto* item = new QTreeWidgetItem(
        {nameOf(channel), countText(static_cast<std::int64_t>(error.lostPlaces.value_or(0))),
         ReportView::tr("%1 × noise (%2)").arg(numberText(error.rmseInNoise), numberText(error.rmse)),
         std::isfinite(error.psnrDb) ? ReportView::tr("%1 dB").arg(error.psnrDb, 0, 'f', 1)
                                     : ReportView::tr("no loss")});
    item->setToolTip(
        2,
        ReportView::tr("How far a typical voxel is from the original, against the noise at its brightness. "
                       "In the dark, the noise is %1.")
            .arg(numberText(channel.noise)));
    return item;
}

/// The places of all channels, each with the index of its channel.
std::vector<std::pair<int, ErrorPlace>> worstFirst(const VerifyReport& report) {
    std::vector<std::pair<int, ErrorPlace>> places;
    for (int index = 0; index < std::ssize(report.channels); ++index) {
        for (const ErrorPlace& place : report.channels[index].places) {
            places.emplace_back(index, place);
        }
    }
    std::ranges::stable_sort(places, std::greater(), [](const auto& entry) {
        return std::isnan(entry.second.inNoise) ? HUGE_VAL : std::abs(entry.second.inNoise);
    });
    return places;
}

int heightOfRows(const QTreeWidget& table, int rows) {
    return table.header()->sizeHint().height() + 2 * table.frameWidth() + 4 +
           rows * std::max(table.sizeHintForRow(0), table.fontMetrics().height());
}

} // namespace

ReportView::ReportView()
    : m_findings(wrappedLabel("hint")),
      m_checks(new Section(tr("What was checked"), m_findings, false)),
      m_heading(styledLabel("heading")),
      m_errors(table(tr("Errors"), {tr("Channel"), tr("Lost places"), tr("Error (RMSE)"), tr("PSNR")})),
      m_places(table(tr("Places"), {tr("Channel"), tr("Time"), "z", "y", "x", tr("Reconstruction is")})),
      m_comparison(
          column({m_errors, m_heading,
                  wrappedLabel("hint", tr("Choose a place to see it in the main window.")), m_places})) {
    m_errors->setSelectionMode(QAbstractItemView::NoSelection);
    // Long names give way, since a scroll bar would cover a row.
    m_errors->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    stackIn(this, {m_comparison, m_checks});
    m_comparison->hide();

    const auto choose = [this](const QTreeWidgetItem* item) {
        const auto place = item->data(0, Qt::UserRole).value<QList<int>>();
        Q_EMIT placeChosen(place[0], place[1], place[2], place[3], place[4],
                           item->data(0, lossRole).toDouble());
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
    m_findings->setText(findings.join('\n'));
    m_checks->setVisible(report.passed() && !findings.empty());

    m_errors->clear();
    m_places->clear();
    m_places->setColumnHidden(1, true);
    for (const ChannelReport& channel : report.channels) {
        m_errors->addTopLevelItem(errorsItem(channel));
    }
    for (const auto& [index, place] : worstFirst(report)) {
        addPlace(report, index, place, true);
    }
    const bool anyLost = m_places->topLevelItemCount() > 0;
    for (int index = 0; index < std::ssize(report.channels); ++index) {
        if (const std::optional<ErrorPlace>& largest = report.channels[index].largest) {
            addPlace(report, index, *largest, false);
        }
    }
    m_heading->setText(anyLost ? tr("Where the most was lost") : tr("Where the error is largest"));
    for (QTreeWidget* view : {m_errors, m_places}) {
        view->setColumnHidden(0, report.channels.size() < 2);
    }
    m_errors->header()->setStretchLastSection(m_errors->isColumnHidden(0));

    constexpr int mostChannelsShown = 4;
    constexpr int leastPlacesShown = 6;
    m_errors->setFixedHeight(
        heightOfRows(*m_errors, std::min(m_errors->topLevelItemCount(), mostChannelsShown)));
    m_places->setMinimumHeight(heightOfRows(*m_places, leastPlacesShown));
    // Last, since the dialog learns at once only of the height that this has when it appears.
    m_comparison->setVisible(!report.channels.empty());
}

void ReportView::addPlace(const VerifyReport& report, int channel, const ErrorPlace& place, bool isLost) {
    const ChannelReport& own = report.channels[channel];
    const QString loss = QString::fromStdString(lossText(place.inNoise));
    auto* item = new QTreeWidgetItem(
        m_places, {nameOf(own), QString::number(place.time), QString::number(place.z),
                   QString::number(place.y), QString::number(place.x),
                   isLost ? loss : tr("%1: largest error, %2").arg(loss, numberText(own.error.largest))});
    item->setData(0, Qt::UserRole,
                  QVariant::fromValue(QList{channel, place.time, place.z, place.y, place.x}));
    item->setData(0, lossRole, isLost ? place.inNoise : 0.0);
    if (place.time > 0) {
        m_places->setColumnHidden(1, false);
    }
}

} // namespace apr::gui
