#include "gui/widgets/controls/section.h"

#include "gui/widgets/controls/parts.h"
#include "gui/widgets/controls/theme.h"

#include <QBoxLayout>
#include <QCoreApplication>
#include <QScrollArea>
#include <QSettings>
#include <QToolButton>

namespace apr::gui {

Section::Section(const QString& title, QWidget* content, bool openByDefault)
    : m_heading(iconButton("folded", title)) {
    m_heading->setText(title);
    m_heading->setToolTip({});
    m_heading->setProperty("role", "section");
    m_heading->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    m_heading->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    m_heading->setCheckable(true);

    stackIn(this, {m_heading, content}, 2);
    content->hide();

    const QString key = "sections/" + title;
    connect(m_heading, &QToolButton::toggled, this, [this, content](bool open) {
        m_heading->setIcon(themedIcon(open ? "unfolded" : "folded"));
        content->setVisible(open);
    });
    connect(m_heading, &QToolButton::clicked, this, [this, key](bool open) {
        QSettings().setValue(key, open);
        scrollIntoView();
    });
    m_heading->setChecked(QSettings().value(key, openByDefault).toBool());
}

void Section::setTitle(const QString& title) {
    m_heading->setText(title);
    nameWidget(m_heading, title);
}

void Section::scrollIntoView() {
    for (QWidget* ancestor = this; ancestor != nullptr; ancestor = ancestor->parentWidget()) {
        if (auto* area = qobject_cast<QScrollArea*>(ancestor)) {
            area->ensureWidgetVisible(this, 0, 0);
            return;
        }
        // Qt would lay the grown column out only later, after the scrolling.
        QCoreApplication::sendPostedEvents(ancestor, QEvent::LayoutRequest);
    }
}

QScrollArea* scrollingColumn(const QList<QWidget*>& widgets) {
    QWidget* content = column(widgets, 8);
    content->layout()->setContentsMargins(12, 8, 10, 4);
    static_cast<QBoxLayout*>(content->layout())->addStretch();

    auto* area = new QScrollArea;
    area->setWidget(content);
    area->setWidgetResizable(true);
    area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    area->setFocusPolicy(Qt::NoFocus);
    return area;
}

} // namespace apr::gui
