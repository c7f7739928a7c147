#include "gui/widgets/controls/number_box.h"

#include "gui/models/qt_text.h"
#include "gui/widgets/controls/parts.h"

#include <QBoxLayout>
#include <QKeyEvent>

#include <cmath>

namespace apr::gui {
namespace {

constexpr int padding = 14;

} // namespace

NumberBox::NumberBox(const QString& name, int width) {
    nameWidget(this, name);
    setAlignment(Qt::AlignRight);
    setFixedWidth(width);
    connect(this, &QLineEdit::textEdited, this, [this] { m_typing = true; });
    connect(this, &QLineEdit::editingFinished, this, &NumberBox::readText);
}

void NumberBox::setRange(double minimum, double maximum) {
    m_minimum = minimum;
    m_maximum = maximum;
}

void NumberBox::setPlaceholder(const QString& text, double value) {
    setPlaceholderText(text);
    m_placeholderValue = value;
}

void NumberBox::setValue(std::optional<double> value) {
    if (m_typing && value == m_value) {
        return;
    }
    m_typing = false;
    m_value = value;
    int digits = 6;
    while (value && digits > 2 && !hasRoomFor(numberText(*value, digits))) {
        --digits;
    }
    setText(value ? numberText(*value, digits) : QString());
}

bool NumberBox::hasRoomFor(const QString& text) const {
    return fontMetrics().horizontalAdvance(text) <= width() - padding;
}

void NumberBox::stepBy(int steps) {
    readText();
    const double current = m_value.value_or(m_placeholderValue);
    const double secondDigit =
        current == 0 ? 0.1 : std::pow(10.0, std::floor(std::log10(std::abs(current))) - 1);
    const double step = m_whole ? 1 : secondDigit;
    edit((std::round(current / step) + steps) * step);
}

void NumberBox::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Up || event->key() == Qt::Key_Down) {
        stepBy(event->key() == Qt::Key_Up ? 1 : -1);
    } else {
        QLineEdit::keyPressEvent(event);
    }
}

bool NumberBox::event(QEvent* event) {
    // Once a number is entered, Undo and Redo are the window's.
    if (event->type() == QEvent::ShortcutOverride && !m_typing) {
        const auto* key = static_cast<QKeyEvent*>(event);
        if (key->matches(QKeySequence::Undo) || key->matches(QKeySequence::Redo)) {
            return false;
        }
    }
    return QLineEdit::event(event);
}

void NumberBox::readText() {
    if (!std::exchange(m_typing, false)) {
        return;
    }
    const QString typed = text().trimmed().replace(locale().decimalPoint(), ".");
    bool isNumber = false;
    const double number = typed.toDouble(&isNumber);
    if (typed.isEmpty()) {
        edit(std::nullopt);
    } else if (isNumber && std::isfinite(number)) {
        edit(number);
    } else {
        setValue(m_value);
    }
}

void NumberBox::edit(std::optional<double> value) {
    if (value) {
        value = std::clamp(m_whole ? std::round(*value) : *value, m_minimum, m_maximum);
    }
    setValue(value);
    Q_EMIT edited();
}

AxisBoxes::AxisBoxes(const QString& name, double minimum, double maximum) {
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(4);
    for (const int axis : {0, 1, 2}) {
        const QString letter = QChar("zyx"[axis]);
        NumberBox* box = m_boxes[axis] = new NumberBox(name + ' ' + letter, 60);
        box->setRange(minimum, maximum);
        layout->addWidget(styledLabel("hint", letter));
        layout->addWidget(box);
        if (axis < 2) {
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

RangeBoxes::RangeBoxes(const QString& name)
    : m_first(new NumberBox(tr("First %1").arg(name), 60)),
      m_last(new NumberBox(tr("Last %1").arg(name), 60)),
      m_length(new ElidedLabel("hint")) {
    QLabel* letter = styledLabel("hint", name);
    letter->setFixedWidth(8);
    m_first->setToolTip(tr("The first one that is included, counted from 0"));
    m_last->setToolTip(tr("The last one that is included, counted from 0"));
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
