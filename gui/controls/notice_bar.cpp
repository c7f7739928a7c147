#include "gui/controls/notice_bar.h"

#include "gui/controls/parts.h"

#include <QBoxLayout>
#include <QPushButton>
#include <QToolButton>

namespace apr::gui {

NoticeBar::NoticeBar(const QString& name, Kind kind) : m_text(wrappedLabel("")), m_button(new QPushButton) {
    nameWidget(this, name);
    setProperty("role", kind == Kind::Error ? "error" : "notice");
    m_text->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_text->setMaximumHeight(6 * fontMetrics().height());
    QToolButton* dismiss = iconButton("close", tr("Dismiss"));

    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(10, 5, 6, 5);
    layout->addWidget(m_text, 1);
    layout->addWidget(m_button);
    layout->addWidget(dismiss);

    connect(dismiss, &QToolButton::clicked, this, &QWidget::hide);
    connect(m_button, &QPushButton::clicked, this, [this] {
        hide();
        std::exchange(m_action, {})();
    });
    hide();
}

void NoticeBar::post(const QString& text, const QString& actionText, std::function<void()> action) {
    m_text->setText(text);
    m_action = std::move(action);
    m_button->setText(actionText);
    m_button->setVisible(static_cast<bool>(m_action));
    setVisible(!text.isEmpty());
}

QString NoticeBar::text() const {
    return isHidden() ? QString() : m_text->text();
}

} // namespace apr::gui
