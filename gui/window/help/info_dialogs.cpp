#include "gui/window/help/info_dialogs.h"

#include "engine/base/version.h"
#include "engine/formats/readers/description_text.h"
#include "gui/models/qt_text.h"
#include "gui/widgets/controls/parts.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QLayout>
#include <QMenu>
#include <QMenuBar>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QTabWidget>
#include <QTreeWidget>

namespace apr::gui {
namespace {

constexpr std::size_t longestShownText = 200'000;
constexpr int mostTabs = 12;

void showDialog(QWidget* parent, const QString& title, QWidget* content, QSize size) {
    auto* dialog = new QDialog(parent);
    dialog->setWindowTitle(title);
    nameWidget(dialog, title);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    stackIn(dialog, {content, buttons});
    dialog->layout()->setContentsMargins(10, 10, 10, 10);
    dialog->resize(size);
    dialog->show();
}

QTreeWidget* makeTable() {
    auto* table = new QTreeWidget;
    table->setColumnCount(2);
    table->setHeaderHidden(true);
    table->setRootIsDecorated(false);
    return table;
}

QTreeWidgetItem* addGroup(QTreeWidget* table, const QString& title) {
    auto* group = new QTreeWidgetItem(table, {title});
    QFont bold = table->font();
    bold.setBold(true);
    group->setFont(0, bold);
    return group;
}

void listKeys(const QMenu& menu, QTreeWidgetItem* group) {
    for (const QAction* action : menu.actions()) {
        if (const QMenu* submenu = action->menu()) {
            listKeys(*submenu, group);
        } else if (!action->shortcut().isEmpty()) {
            new QTreeWidgetItem(group,
                                {action->text().remove('&').remove("…"),
                                 QKeySequence::listToString(action->shortcuts(), QKeySequence::NativeText)
                                     .replace("; ", "  or  ")});
        }
    }
}

QTreeWidget* makeFactsTable(const SourceDescription& facts) {
    QTreeWidget* table = makeTable();
    for (const auto& [label, value] : describe(facts)) {
        new QTreeWidgetItem(table, {QString::fromStdString(label), QString::fromStdString(value)});
    }
    for (const Message& note : facts.notes) {
        new QTreeWidgetItem(table, {QObject::tr("Note"), messageText(note)});
    }
    table->resizeColumnToContents(0);
    table->resizeColumnToContents(1);
    return table;
}

} // namespace

void showShortcuts(QWidget* parent, const QMenuBar& menus) {
    QTreeWidget* table = makeTable();
    QTreeWidgetItem* views = addGroup(table, QObject::tr("In the views"));
    new QTreeWidgetItem(views, {QObject::tr("Flick to the original"), QObject::tr("Hold Shift")});
    new QTreeWidgetItem(views, {QObject::tr("Zoom"), QObject::tr("Wheel")});
    new QTreeWidgetItem(views, {QObject::tr("Step through slices"), QObject::tr("Ctrl+wheel")});
    new QTreeWidgetItem(views, {QObject::tr("Pan, or turn in 3D"), QObject::tr("Drag")});
    new QTreeWidgetItem(views, {QObject::tr("Move the orthogonal planes"), QObject::tr("Click")});
    for (const QAction* menu : menus.actions()) {
        QTreeWidgetItem* group = addGroup(table, menu->text().remove('&'));
        listKeys(*menu->menu(), group);
        group->setHidden(group->childCount() == 0);
    }
    table->expandAll();
    table->resizeColumnToContents(0);
    showDialog(parent, QObject::tr("Shortcuts"), table, {480, 660});
}

void showMetadata(QWidget* parent, const SourceDescription& description) {
    auto* tabs = new QTabWidget;
    tabs->addTab(makeFactsTable(description), QObject::tr("Facts"));
    for (const MetadataText& entry : description.metadata) {
        if (tabs->count() == mostTabs) {
            break;
        }
        // Laying out one endless line takes long, so XML gets a line for each tag.
        QString text = QString::fromStdString(entry.text.substr(0, longestShownText)).replace("><", ">\n<");
        if (entry.text.size() > longestShownText) {
            text += QObject::tr("\n\n… The rest is not shown here. The .apr file keeps all of it.");
        }
        auto* page = new QPlainTextEdit(text);
        page->setReadOnly(true);
        tabs->addTab(page, QString::fromStdString(entry.name));
    }
    showDialog(parent, QObject::tr("Metadata"), tabs, {720, 520});
}

void showAbout(QWidget* parent) {
    QMessageBox::about(
        parent, QObject::tr("About APR Studio"),
        QObject::tr("<h3>APR Studio %1</h3><p>Converts microscopy stacks to the Adaptive Particle "
                    "Representation (Cheeseman et al., Nature Communications, 2018).</p>"
                    "<p>Apache License 2.0. Built with Qt and VTK.</p>")
            .arg(QString::fromUtf8(version())));
}

} // namespace apr::gui
