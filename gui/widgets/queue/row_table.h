#pragma once

#include <QString>

#include <vector>

class QAbstractItemModel;
class QTreeView;

namespace apr::gui {

/// A list with columns, of which many rows can be selected.
[[nodiscard]] QTreeView* makeTable(QAbstractItemModel& model, const QString& name);
/// In ascending order.
[[nodiscard]] std::vector<int> selectedRows(const QTreeView& table);

} // namespace apr::gui
