#include "gui/widgets/controls/parts.h"

#include "gui/widgets/controls/theme.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QHeaderView>
#include <QPainter>
#include <QPushButton>
#include <QToolButton>
#include <QTreeView>

namespace apr::gui {

QLabel* plainLabel(const QString& text) {
    auto* label = new QLabel(text);
    label->setTextFormat(Qt::PlainText);
    return label;
}

QLabel* styledLabel(const char* role, const QString& text) {
    QLabel* label = plainLabel(text);
    label->setProperty("role", role);
    return label;
}

QLabel* wrappedLabel(const char* role, const QString& text) {
    QLabel* label = styledLabel(role, text);
    label->setWordWrap(true);
    label->setMinimumWidth(1);
    return label;
}

QToolButton* iconButton(const QString& icon, const QString& name) {
    auto* button = new QToolButton;
    button->setIcon(themedIcon(icon));
    button->setIconSize({14, 14});
    button->setToolTip(name);
    nameWidget(button, name);
    return button;
}

QPushButton* pushButton(const QString& text, const QString& toolTip) {
    auto* button = new QPushButton(text);
    button->setToolTip(toolTip);
    nameWidget(button, text);
    return button;
}

QCheckBox* checkBox(const QString& text) {
    auto* box = new QCheckBox(text);
    nameWidget(box, text);
    return box;
}

QComboBox* narrowComboBox(const QString& name) {
    auto* box = new QComboBox;
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    box->setMinimumContentsLength(6);
    box->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    box->setMaxVisibleItems(20);
    nameWidget(box, name);
    return box;
}

void nameWidget(QWidget* widget, const QString& name) {
    widget->setObjectName(name);
    widget->setAccessibleName(name);
}

QFont smallFont(QFont font) {
    font.setPointSizeF(font.pointSizeF() * 0.9);
    return font;
}

void stackIn(QWidget* parent, const QList<QWidget*>& widgets, int spacing) {
    auto* layout = new QVBoxLayout(parent);
    layout->setContentsMargins({});
    layout->setSpacing(spacing);
    for (QWidget* widget : widgets) {
        layout->addWidget(widget);
    }
}

QWidget* column(const QList<QWidget*>& widgets, int spacing) {
    auto* holder = new QWidget;
    stackIn(holder, widgets, spacing);
    return holder;
}

QWidget* row(const QList<QWidget*>& widgets) {
    auto* holder = new QWidget;
    auto* layout = new QHBoxLayout(holder);
    layout->setContentsMargins({});
    layout->setSpacing(6);
    for (QWidget* widget : widgets) {
        if (widget == nullptr) {
            layout->addStretch();
        } else {
            layout->addWidget(widget,
                              widget->sizePolicy().horizontalPolicy() == QSizePolicy::Ignored ? 1 : 0);
        }
    }
    return holder;
}

ElidedLabel::ElidedLabel(const char* role, Qt::TextElideMode mode) : m_mode(mode) {
    setProperty("role", role);
    setTextFormat(Qt::PlainText);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
}

void ElidedLabel::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.drawText(contentsRect(), alignment().toInt(),
                     fontMetrics().elidedText(text(), m_mode, contentsRect().width()));
}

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
