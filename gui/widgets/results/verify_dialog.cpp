#include "gui/widgets/results/verify_dialog.h"

#include "engine/formats/apr/apr_file.h"
#include "engine/jobs/verify/verify.h"
#include "gui/models/qt_text.h"
#include "gui/models/stack_model.h"
#include "gui/widgets/controls/file_dialogs.h"
#include "gui/widgets/controls/parts.h"
#include "gui/widgets/results/report_view.h"
#include "gui/widgets/results/task_bar.h"

#include <QBoxLayout>
#include <QDialogButtonBox>
#include <QFileInfo>
#include <QPushButton>

namespace apr::gui {
namespace {

/// It never adds up the places of several channels.
QString headlineOf(const VerifyReport& report) {
    const std::vector<ChannelVerdict> verdict = report.verdict();
    const auto losing =
        std::ranges::count_if(verdict, [](const ChannelVerdict& own) { return own.error.lostPlaces > 0U; });
    if (losing > 0 && verdict.size() > 1) {
        return VerifyDialog::tr("Detail was lost in %1 of %2 channels").arg(losing).arg(verdict.size());
    }
    const QString headline = capitalised(verdictText(verdict));
    return report.partial.empty() ? headline : VerifyDialog::tr("%1, in a part of its source").arg(headline);
}

} // namespace

VerifyDialog::VerifyDialog(QString file, QWidget* parent)
    : QDialog(parent),
      m_file(std::move(file)),
      m_source(new ElidedLabel("hint", Qt::ElideMiddle)),
      m_verdict(wrappedLabel("figure")),
      m_problem(wrappedLabel("warning")),
      m_task(new TaskBar),
      m_report(new ReportView) {
    setWindowTitle(tr("Verify %1").arg(QFileInfo(m_file).fileName()));
    nameWidget(m_source, tr("Source"));
    nameWidget(m_verdict, tr("Verdict"));
    nameWidget(m_problem, tr("Problem"));
    m_problem->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto* buttons = new QDialogButtonBox;
    buttons->addButton(tr("&Close"), QDialogButtonBox::RejectRole);
    auto* layout = new QVBoxLayout(this);
    layout->setSpacing(10);
    for (QWidget* widget : QList<QWidget*>{m_verdict, m_task, m_problem, sourceRow()}) {
        layout->addWidget(widget);
    }
    layout->addWidget(m_report, 1);
    layout->addWidget(buttons);
    // Enter then chooses a place in the list, and presses no button.
    for (QPushButton* button : findChildren<QPushButton*>()) {
        button->setAutoDefault(false);
    }
    resize(460, 0);
    if (parent != nullptr) {
        // At the edge of the window, so that it does not hide the place that the user chooses.
        move(parent->mapToGlobal(QPoint(std::max(parent->width() - width(), 0), parent->height() / 10)));
    }

    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(this, &QDialog::finished, m_task, &TaskBar::stop);
    connect(m_task, &TaskBar::failed, this,
            [this](const Message& why) { showOutcome(tr("Could not verify"), messageText(why)); });
    connect(m_report, &ReportView::placeChosen, this, &VerifyDialog::placeChosen);
    verifyAgainst({});
}

QWidget* VerifyDialog::sourceRow() {
    return sourceChooser(m_source, [this](const QString& path) { verifyAgainst(path); });
}

void VerifyDialog::verifyAgainst(const QString& source) {
    m_source->setText(source);
    m_report->showReport({});
    showOutcome(tr("Verifying…"), {});
    m_task->start([this, file = toPath(m_file), asked = toPath(source)](const RunControl& control) {
        const std::filesystem::path used = asked.empty() ? recordedSourceOf(AprFile(file)) : asked;
        return [this, used, report = verifyApr(file, used, {}, control)] {
            m_usedSource = used;
            m_source->setText(used.empty() ? tr("none found") : toText(used));
            m_report->showReport(report);
            if (!report.passed()) {
                showOutcome(tr("Verification failed"), QString::fromStdString(report.fault));
            } else if (used.empty()) {
                showOutcome(tr("The file is intact"),
                            tr("It has not been compared with the original. Choose the source to do so."));
            } else {
                showOutcome(headlineOf(report), QString::fromStdString(report.partial));
            }
        };
    });
}

void VerifyDialog::showOutcome(const QString& verdict, const QString& problem) {
    m_verdict->setText(verdict);
    m_problem->setText(problem);
    m_problem->setVisible(!problem.isEmpty());
    layout()->activate();
    resize(width(), std::max(height(), heightForWidth(width())));
}

} // namespace apr::gui
