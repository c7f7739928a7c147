#include "gui/queue/queue_widgets.h"

#include <QDropEvent>
#include <QFileDialog>
#include <QHeaderView>
#include <QMimeData>
#include <QTreeView>

namespace apr::gui {
namespace {

class DropFilter final : public QObject {
public:
    DropFilter(QWidget& widget, PathsHandler handle) : QObject(&widget), m_handle(std::move(handle)) {}

    bool eventFilter(QObject* /*watched*/, QEvent* event) override {
        if (event->type() != QEvent::DragEnter && event->type() != QEvent::Drop) {
            return false;
        }
        auto* drop = static_cast<QDropEvent*>(event);
        QStringList paths;
        for (const QUrl& url : drop->mimeData()->urls()) {
            if (url.isLocalFile()) {
                paths << url.toLocalFile();
            }
        }
        if (paths.isEmpty()) {
            return false;
        }
        // Never a move, after which a file manager would delete the files.
        drop->setDropAction(Qt::CopyAction);
        drop->accept();
        if (event->type() == QEvent::Drop) {
            m_handle(paths);
        }
        return true;
    }

private:
    PathsHandler m_handle;
};

QFileDialog* makeFileDialog(QWidget& parent, const QString& title, QFileDialog::FileMode mode,
                            PathsHandler handle) {
    auto* dialog = new QFileDialog(&parent, title);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(mode);
    QObject::connect(dialog, &QDialog::accepted, &parent,
                     [dialog, handle = std::move(handle)] { handle(dialog->selectedFiles()); });
    return dialog;
}

} // namespace

QTreeView* makeTable(QAbstractItemModel& model, const QString& name) {
    auto* table = new QTreeView;
    table->setAccessibleName(name);
    table->setModel(&model);
    table->setRootIsDecorated(false);
    table->setUniformRowHeights(true);
    table->setAllColumnsShowFocus(true);
    table->setSelectionMode(QAbstractItemView::ExtendedSelection);
    table->header()->setSectionsMovable(false);
    return table;
}

std::vector<int> selectedRows(const QTreeView& table) {
    std::vector<int> rows;
    for (const QItemSelectionRange& range : table.selectionModel()->selection()) {
        for (int row = range.top(); row <= range.bottom(); ++row) {
            rows.push_back(row);
        }
    }
    std::ranges::sort(rows);
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    return rows;
}

void acceptDroppedPaths(QWidget& widget, PathsHandler handle) {
    widget.setAcceptDrops(true);
    widget.installEventFilter(new DropFilter(widget, std::move(handle)));
}

void askForFiles(QWidget& parent, const QString& title, const QString& filter, PathsHandler handle) {
    QFileDialog* dialog = makeFileDialog(parent, title, QFileDialog::ExistingFiles, std::move(handle));
    dialog->setNameFilter(filter);
    dialog->open();
}

void askForFolder(QWidget& parent, const QString& title, PathsHandler handle) {
    QFileDialog* dialog = makeFileDialog(parent, title, QFileDialog::Directory, std::move(handle));
    dialog->setOption(QFileDialog::ShowDirsOnly);
    dialog->open();
}

void askForSaveName(QWidget& parent, const QString& title, const QString& suggestion, PathsHandler handle) {
    QFileDialog* dialog = makeFileDialog(parent, title, QFileDialog::AnyFile, std::move(handle));
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(QFileInfo(suggestion).suffix());
    dialog->selectFile(suggestion);
    dialog->open();
}

} // namespace apr::gui
