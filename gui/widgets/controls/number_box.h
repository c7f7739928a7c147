#pragma once

#include <QLineEdit>

#include <optional>

namespace apr::gui {

/// A number of any magnitude that may be left empty, such as for "automatic".
class NumberBox final : public QLineEdit {
    Q_OBJECT

public:
    explicit NumberBox(const QString& name, int width = 78);

    /// Typed numbers are clamped to this.
    void setRange(double minimum, double maximum);
    void setWholeNumbers(bool whole) { m_whole = whole; }
    /// What an empty box shows, and where the arrow keys then start.
    void setPlaceholder(const QString& text, double value = 0);
    /// Does not signal.
    void setValue(std::optional<double> value);
    [[nodiscard]] std::optional<double> value() const { return m_value; }
    [[nodiscard]] bool hasRoomFor(const QString& text) const;

Q_SIGNALS:
    /// The user has changed value().
    void edited();

protected:
    /// The up and down keys step the second digit.
    void keyPressEvent(QKeyEvent* event) override;
    bool event(QEvent* event) override;

private:
    void stepBy(int steps);
    void readText();
    void edit(std::optional<double> value);

    std::optional<double> m_value;
    double m_placeholderValue = 0;
    double m_minimum = std::numeric_limits<float>::lowest();
    double m_maximum = std::numeric_limits<float>::max();
    bool m_whole = false;
    /// The text has been typed in, but not read yet.
    bool m_typing = false;
};

} // namespace apr::gui
