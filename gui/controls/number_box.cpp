#include "gui/controls/number_box.h"

#include "gui/controls/parts.h"
#include "gui/models/qt_text.h"

#include <QLineEdit>
#include <QWheelEvent>

#include <cmath>

namespace apr::gui {

NumberBox::NumberBox(const QString& name, int width) {
    nameWidget(this, name);
    setProperty("role", "number");
    setButtonSymbols(NoButtons);
    setAlignment(Qt::AlignRight);
    setFocusPolicy(Qt::StrongFocus);
    setFixedWidth(width);
    connect(lineEdit(), &QLineEdit::textEdited, this, [this] { m_typing = true; });
    connect(this, &QAbstractSpinBox::editingFinished, this, &NumberBox::readText);
}

void NumberBox::setRange(double minimum, double maximum) {
    m_minimum = minimum;
    m_maximum = maximum;
}

void NumberBox::setPlaceholder(const QString& text, double value) {
    lineEdit()->setPlaceholderText(text);
    m_placeholderValue = value;
}

void NumberBox::setValue(std::optional<double> value) {
    if (m_typing && value == m_value) {
        return;
    }
    m_typing = false;
    m_value = value;
    lineEdit()->setText(value ? numberText(*value, 5) : QString());
}

void NumberBox::stepBy(int steps) {
    readText();
    const double current = m_value.value_or(m_placeholderValue);
    const double secondDigit =
        current == 0 ? 0.1 : std::pow(10.0, std::floor(std::log10(std::abs(current))) - 1);
    const double step = m_whole ? 1 : secondDigit;
    edit((std::round(current / step) + steps) * step);
}

void NumberBox::wheelEvent(QWheelEvent* event) {
    // Scrolling a panel must not change what passes under the pointer.
    if (hasFocus()) {
        QAbstractSpinBox::wheelEvent(event);
    } else {
        event->ignore();
    }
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

} // namespace apr::gui
