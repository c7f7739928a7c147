#pragma once

#include "engine/base/geometry.h"

#include <QLineEdit>
#include <QWidget>

#include <array>
#include <optional>

class QLabel;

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

/// A number for each axis. They are shown as x, y, z and indexed as z (0), y (1), x (2).
class AxisBoxes final : public QWidget {
    Q_OBJECT

public:
    AxisBoxes(const QString& name, double minimum, double maximum);

    void setPlaceholder(const QString& text);
    void setValues(const std::array<std::optional<double>, 3>& values);

Q_SIGNALS:
    void edited(int axis, std::optional<double> value);

private:
    std::array<NumberBox*, 3> m_boxes{};
};

/// A range of indices, shown as "first to last of length". Both ends are included.
class RangeBoxes final : public QWidget {
    Q_OBJECT

public:
    explicit RangeBoxes(const QString& name);

    void setRange(Range range, int length);

Q_SIGNALS:
    /// Never empty.
    void edited(apr::Range range);

private:
    NumberBox* m_first;
    NumberBox* m_last;
    QLabel* m_length;
    int m_count = 1;
};

} // namespace apr::gui
