#include "gui/widgets/controls/messages.h"

#include <QMessageBox>
#include <QPushButton>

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

} // namespace apr::gui
