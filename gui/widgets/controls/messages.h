#pragma once

#include <QFrame>
#include <QString>

class QWidget;
class QLabel;

namespace apr::gui {

// These all show their text as it is, since it may come from a file.

/// Opens a message box and returns at once.
void showError(QWidget* parent, const QString& title, const QString& text);

/// Waits for the user to choose `action` or Cancel, which is the default.
[[nodiscard]] bool confirm(QWidget* parent, const QString& question, const QString& detail,
                           const QString& action);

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
