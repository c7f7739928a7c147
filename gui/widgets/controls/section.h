#pragma once

#include <QWidget>

class QScrollArea;
class QToolButton;

namespace apr::gui {

/// A heading that folds its content away, and remembers that between runs.
class Section final : public QWidget {
    Q_OBJECT

public:
    Section(const QString& title, QWidget* content, bool openByDefault);

    void setTitle(const QString& title);

private:
    void scrollIntoView();

    QToolButton* m_heading;
};

/// Stacks `widgets` from the top in a column that scrolls.
[[nodiscard]] QScrollArea* scrollingColumn(const QList<QWidget*>& widgets);

} // namespace apr::gui
