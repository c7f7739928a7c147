#pragma once

#include <QWidget>

#include <array>
#include <optional>

namespace apr::gui {

class NumberBox;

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

} // namespace apr::gui
