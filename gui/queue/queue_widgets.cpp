#include "gui/queue/queue_widgets.h"

#include <QDropEvent>
#include <QHeaderView>
#include <QMimeData>
#include <QTreeView>
#include <QUrl>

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

} // namespace apr::gui
