#pragma once

#include <QLabel>
#include <QString>

#include <vector>

class QCheckBox;
class QComboBox;
class QPushButton;
class QToolButton;
class QAbstractItemModel;
class QTreeView;

namespace apr::gui {

/// Shows its text as it is, since that may come from a file.
[[nodiscard]] QLabel* plainLabel(const QString& text = {});

/// Plain text in one of the style sheet's roles: "hint", "heading", "warning", "figure" or "title".
[[nodiscard]] QLabel* styledLabel(const char* role, const QString& text = {});

/// A "hint" or "warning" that wraps and never widens its panel.
[[nodiscard]] QLabel* wrappedLabel(const char* role, const QString& text = {});

[[nodiscard]] QToolButton* iconButton(const QString& icon, const QString& name);

[[nodiscard]] QPushButton* pushButton(const QString& text, const QString& toolTip = {});
[[nodiscard]] QCheckBox* checkBox(const QString& text);

/// Its entries never widen its panel.
[[nodiscard]] QComboBox* narrowComboBox(const QString& name);

/// Gives a control its name for screen readers and tests.
void nameWidget(QWidget* widget, const QString& name);

/// For captions and legends.
[[nodiscard]] QFont smallFont(QFont font);

/// Lays `widgets` out from top to bottom in `parent`, without margins.
void stackIn(QWidget* parent, const QList<QWidget*>& widgets, int spacing = 6);
[[nodiscard]] QWidget* column(const QList<QWidget*>& widgets, int spacing = 6);
/// A null entry is stretchable space.
[[nodiscard]] QWidget* row(const QList<QWidget*>& widgets);

/// One line of plain text, shortened to fit.
class ElidedLabel final : public QLabel {
public:
    explicit ElidedLabel(const char* role, Qt::TextElideMode mode = Qt::ElideRight);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Qt::TextElideMode m_mode;
};

/// A list with columns, of which many rows can be selected.
[[nodiscard]] QTreeView* makeTable(QAbstractItemModel& model, const QString& name);
/// In ascending order.
[[nodiscard]] std::vector<int> selectedRows(const QTreeView& table);

} // namespace apr::gui
