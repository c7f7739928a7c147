#pragma once

#include "gui/models/painting/colour_maps.h"

#include <QWidget>

#include <variant>

namespace apr::gui {

/// The key to a view's colours.
class Legend final : public QWidget {
    Q_OBJECT

public:
    struct CellSizes {
        bool operator==(const CellSizes&) const = default;
    };
    using Key = std::variant<std::monostate, CellSizes, ColourRamp>;

    Legend();

    void setKey(const Key& key);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    void paintCellSizes(QPainter& painter) const;
    void paintRamp(QPainter& painter, const ColourRamp& ramp) const;

    Key m_key;
};

} // namespace apr::gui
