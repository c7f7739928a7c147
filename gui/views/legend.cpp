#include "gui/views/legend.h"

#include "gui/models/qt_text.h"
#include "gui/widgets/controls/parts.h"

#include <QPainter>

namespace apr::gui {

Legend::Legend() {
    setFont(smallFont(font()));
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
}

void Legend::setKey(const Key& key) {
    if (std::exchange(m_key, key) != key) {
        setToolTip(std::holds_alternative<CellSizes>(key) ? tr("The width of a particle, in voxels")
                                                          : QString());
        update();
    }
}

void Legend::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.setPen(palette().placeholderText().color());
    if (const auto* ramp = std::get_if<ColourRamp>(&m_key)) {
        paintRamp(painter, *ramp);
    } else if (std::holds_alternative<CellSizes>(m_key)) {
        paintCellSizes(painter);
    }
}

void Legend::paintCellSizes(QPainter& painter) const {
    const auto swatchWidth = [this](int exponent) {
        return std::max(16, fontMetrics().horizontalAdvance(cellSizeText(exponent)) + 5);
    };
    int left = width();
    for (int exponent = 0; exponent <= largestCellExponent; ++exponent) {
        left -= swatchWidth(exponent);
    }
    if (const QString title = tr("Width"); left >= fontMetrics().horizontalAdvance(title) + 5) {
        painter.drawText(QRect(0, 0, left - 5, height()), Qt::AlignRight | Qt::AlignVCenter, title);
    }
    left = std::max(left, 0);
    for (int exponent = 0; exponent <= largestCellExponent; ++exponent) {
        const QRect swatch(left, height() / 2 - 8, swatchWidth(exponent), 16);
        painter.fillRect(swatch, QColor(cellColour(exponent)));
        painter.setPen(exponent < 2 ? Qt::black : Qt::white);
        painter.drawText(swatch, Qt::AlignCenter, cellSizeText(exponent));
        left += swatch.width();
    }
}

void Legend::paintRamp(QPainter& painter, const ColourRamp& ramp) const {
    const QString low = numberText(ramp.low);
    const QString high = numberText(ramp.high);
    const int highWidth = fontMetrics().horizontalAdvance(high) + 4;
    const int lowWidth = fontMetrics().horizontalAdvance(low) + 4;
    const int barWidth = std::min(72, width() - lowWidth - highWidth);
    if (barWidth < 16) {
        return;
    }
    const QRect bar(width() - highWidth - barWidth, height() / 2 - 4, barWidth, 8);
    const std::array<Colour, 256> colours = ramp.colours();
    QLinearGradient gradient(bar.topLeft(), bar.topRight());
    for (int index = 0; index < 256; index += 5) {
        gradient.setColorAt(index / 255.0, QColor(colours[index]));
    }
    painter.fillRect(bar.adjusted(-1, -1, 1, 1), palette().dark());
    painter.fillRect(bar, gradient);
    painter.drawText(QRect(0, 0, bar.left() - 4, height()), Qt::AlignRight | Qt::AlignVCenter, low);
    painter.drawText(rect(), Qt::AlignRight | Qt::AlignVCenter, high);
}

} // namespace apr::gui
