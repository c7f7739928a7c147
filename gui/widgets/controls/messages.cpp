#include "gui/widgets/controls/messages.h"

#include "gui/widgets/controls/parts.h"

#include <QBoxLayout>
#include <QMessageBox>
#include <QPushButton>
#include <QToolButton>

namespace apr::gui {

void showError(QWidget* parent, const QString& title, const QString& text) {
    auto* box = new QMessageBox(QMessageBox::Warning, title, text, QMessageBox::Ok, parent);
    box->setTextFormat(Qt::PlainText);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->open();
}

bool confirm(QWidget* parent, const QString& question, const QString& detail, const QString& action) {
    QMessageBox box(QMessageBox::Question, "APR Studio", question + "\n\n" + detail, QMessageBox::Cancel,
                    parent);
    box.setTextFormat(Qt::PlainText);
    const QPushButton* accept = box.addButton(action, QMessageBox::AcceptRole);
    box.setDefaultButton(QMessageBox::Cancel);
    box.exec();
    return box.clickedButton() == accept;
}

NoticeBar::NoticeBar(const QString& name, Kind kind) : m_text(wrappedLabel("")), m_buttons(column({}, 3)) {
    nameWidget(this, name);
    setProperty("role", kind == Kind::Error ? "error" : "notice");
    m_text->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_text->setMaximumHeight(8 * fontMetrics().height());
    QToolButton* dismiss = iconButton("close", tr("Dismiss"));

    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(10, 5, 6, 5);
    layout->addWidget(m_text, 1);
    layout->addWidget(m_buttons);
    layout->addWidget(dismiss);

    connect(dismiss, &QToolButton::clicked, this, &QWidget::hide);
    hide();
}

void NoticeBar::post(const QString& text, const std::vector<Offer>& offers) {
    m_text->setText(text);
    for (QPushButton* old : m_buttons->findChildren<QPushButton*>()) {
        // Its own action may be what posts this.
        old->hide();
        old->deleteLater();
    }
    for (const Offer& offer : offers) {
        QPushButton* button = pushButton(offer.button);
        connect(button, &QPushButton::clicked, this, offer.action);
        m_buttons->layout()->addWidget(button);
        button->show();
    }
    setVisible(!text.isEmpty());
}

QString NoticeBar::text() const {
    return isHidden() ? QString() : m_text->text();
}

} // namespace apr::gui
