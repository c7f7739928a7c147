#include "gui/widgets/results/verify_set_dialog.h"

#include "engine/jobs/verify_set.h"
#include "gui/models/qt_text.h"
#include "gui/widgets/controls/file_dialogs.h"
#include "gui/widgets/controls/parts.h"
#include "gui/widgets/results/task_bar.h"

#include <QBoxLayout>
#include <QDialogButtonBox>
#include <QListWidget>
#include <QPushButton>

namespace apr::gui {

VerifySetDialog::VerifySetDialog(std::vector<std::filesystem::path> paths, bool offersDetails,
                                 QWidget* parent)
    : QDialog(parent),
      m_paths(std::move(paths)),
      m_verdict(styledLabel("figure")),
      m_summary(wrappedLabel("")),
      m_source(new ElidedLabel("hint", Qt::ElideMiddle)),
      m_remarks(new QListWidget),
      m_task(new TaskBar) {
    setWindowTitle(tr("Verify all files"));
    nameWidget(m_verdict, tr("Verdict"));
    nameWidget(m_summary, tr("Summary"));
    nameWidget(m_remarks, tr("Faults and notes"));
    m_summary->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_remarks->setWordWrap(true);

    auto* buttons = new QDialogButtonBox;
    buttons->addButton(tr("&Close"), QDialogButtonBox::RejectRole);
    if (offersDetails) {
        QPushButton* details =
            pushButton(tr("The file in &view…"), tr("Show its figures and its lost places"));
        buttons->addButton(details, QDialogButtonBox::ActionRole);
        connect(details, &QPushButton::clicked, this, &VerifySetDialog::detailsRequested);
    }
    auto* layout = new QVBoxLayout(this);
    layout->setSpacing(10);
    QWidget* source = sourceChooser(m_source, [this](const QString& path) { verifyAgainst(path); });
    for (QWidget* widget : QList<QWidget*>{m_verdict, m_task, m_summary, source, m_remarks}) {
        layout->addWidget(widget);
    }
    layout->addWidget(buttons);
    resize(600, 0);

    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(this, &QDialog::finished, m_task, &TaskBar::stop);
    connect(m_task, &TaskBar::failed, this,
            [this](const Message& why) { showOutcome(tr("Could not verify"), messageText(why)); });
    verifyAgainst({});
}

void VerifySetDialog::verifyAgainst(const QString& source) {
    m_source->setText(source);
    showOutcome(tr("Verifying…"), {});
    m_task->start([this, paths = m_paths, asked = toPath(source)](const RunControl& control) {
        return [this, report = verifySet(paths, asked.empty() ? recordedSourceOf(paths) : asked, {},
                                         control)] { showReport(report); };
    });
}

void VerifySetDialog::showReport(const SetReport& report) {
    m_source->setText(report.source.empty() ? tr("none found") : toText(report.source));
    QStringList remarks;
    for (const std::vector<Message>* messages : {&report.faults, &report.notes}) {
        std::ranges::transform(*messages, std::back_inserter(remarks), messageText);
    }
    showOutcome(!report.passed()                   ? tr("Verification failed")
                : report.source.empty()            ? tr("The files are intact")
                : lostPlacesOf(report.verdict) > 0 ? tr("All is here, but detail was lost")
                                                   : tr("All of the source is here"),
                QString::fromStdString(report.summary()), remarks);
}

void VerifySetDialog::showOutcome(const QString& verdict, const QString& summary,
                                  const QStringList& remarks) {
    m_verdict->setText(verdict);
    m_summary->setText(summary);
    m_remarks->clear();
    m_remarks->addItems(remarks);
    m_remarks->setVisible(!remarks.isEmpty());
    layout()->activate();
    resize(width(), std::max(height(), heightForWidth(width())));
}

} // namespace apr::gui
