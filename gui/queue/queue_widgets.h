#pragma once

#include <QStringList>

#include <functional>
#include <vector>

class QAbstractItemModel;
class QTreeView;
class QWidget;

/// What the queue's panel and its dialogs have in common.
namespace apr::gui {

using PathsHandler = std::function<void(const QStringList&)>;

/// A list with columns, of which many rows can be selected.
[[nodiscard]] QTreeView* makeTable(QAbstractItemModel& model, const QString& name);
/// In ascending order.
[[nodiscard]] std::vector<int> selectedRows(const QTreeView& table);

/// Lets files and folders be dropped on `widget`.
void acceptDroppedPaths(QWidget& widget, PathsHandler handle);

} // namespace apr::gui
