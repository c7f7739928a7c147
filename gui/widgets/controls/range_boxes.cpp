#include "gui/widgets/controls/range_boxes.h"

#include "gui/widgets/controls/number_box.h"
#include "gui/widgets/controls/parts.h"

namespace apr::gui {

RangeBoxes::RangeBoxes(const QString& name)
    : m_first(new NumberBox(tr("First %1").arg(name), 60)),
      m_last(new NumberBox(tr("Last %1").arg(name), 60)),
      m_length(new ElidedLabel("hint")) {
    QLabel* letter = styledLabel("hint", name);
    letter->setFixedWidth(8);
    stackIn(this, {row({letter, m_first, styledLabel("hint", tr("to")), m_last, m_length})});
    for (NumberBox* box : {m_first, m_last}) {
        box->setWholeNumbers(true);
        connect(box, &NumberBox::edited, this, [this, box] {
            const auto first = static_cast<int>(m_first->value().value_or(0));
            const auto last = static_cast<int>(m_last->value().value_or(m_count - 1));
            // The end that was edited pushes the other along.
            const Range range = box == m_first ? Range{first, std::max(first, last) + 1}
                                               : Range{std::min(first, last), last + 1};
            setRange(range, m_count);
            Q_EMIT edited(range);
        });
    }
}

void RangeBoxes::setRange(Range range, int length) {
    m_count = length;
    m_first->setRange(0, length - 1);
    m_last->setRange(0, length - 1);
    m_first->setValue(range.begin);
    m_last->setValue(range.end - 1);
    m_length->setText(tr("of %1").arg(length));
}

} // namespace apr::gui
