#pragma once

#include <QFrame>

class QLabel;

namespace apr::gui {

/// A message above the views that does not interrupt. It may offer actions.
class NoticeBar final : public QFrame {
    Q_OBJECT

public:
    enum class Kind : std::uint8_t { Note, Error };

    struct Offer {
        QString button;
        std::function<void()> action;
    };

    NoticeBar(const QString& name, Kind kind);

    /// Empty text hides the bar. Taking an offer does not.
    void post(const QString& text, const std::vector<Offer>& offers = {});
    /// Empty while hidden.
    [[nodiscard]] QString text() const;

private:
    QLabel* m_text;
    QWidget* m_buttons;
};

} // namespace apr::gui
