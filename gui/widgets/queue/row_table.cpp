#include "gui/widgets/queue/row_table.h"

#include <QHeaderView>
#include <QTreeView>

namespace apr::gui {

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

} // namespace apr::gui
