#include "gui/widgets/controls/axis_boxes.h"

#include "gui/widgets/controls/number_box.h"
#include "gui/widgets/controls/parts.h"

#include <QBoxLayout>

namespace apr::gui {

AxisBoxes::AxisBoxes(const QString& name, double minimum, double maximum) {
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(4);
    for (const int axis : {2, 1, 0}) {
        const QString letter = QChar("zyx"[axis]);
        NumberBox* box = m_boxes[axis] = new NumberBox(name + ' ' + letter, 60);
        box->setRange(minimum, maximum);
        layout->addWidget(styledLabel("hint", letter));
        layout->addWidget(box);
        if (axis > 0) {
            layout->addStretch();
        }
        connect(box, &NumberBox::edited, this, [this, axis, box] { Q_EMIT edited(axis, box->value()); });
    }
}

void AxisBoxes::setPlaceholder(const QString& text) {
    for (NumberBox* box : m_boxes) {
        box->setPlaceholder(text, 1);
    }
}

void AxisBoxes::setValues(const std::array<std::optional<double>, 3>& values) {
    for (std::size_t axis = 0; axis < values.size(); ++axis) {
        m_boxes[axis]->setValue(values[axis]);
    }
}

} // namespace apr::gui
