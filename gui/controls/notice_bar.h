#pragma once

#include <QFrame>

class QLabel;
class QPushButton;

namespace apr::gui {

/// A message above the views that does not interrupt. It may offer one action.
class NoticeBar final : public QFrame {
    Q_OBJECT

public:
    enum class Kind : std::uint8_t { Note, Error };

    NoticeBar(const QString& name, Kind kind);

    /// Empty text hides the bar.
    void post(const QString& text, const QString& actionText = {}, std::function<void()> action = {});
    /// Empty while hidden.
    [[nodiscard]] QString text() const;

private:
    QLabel* m_text;
    QPushButton* m_button;
    std::function<void()> m_action;
};

} // namespace apr::gui
