#include "gui/widgets/panels/level_bars.h"

#include "gui/models/painting/colour_maps.h"
#include "gui/models/qt_text.h"
#include "gui/widgets/controls/parts.h"

#include <QPainter>

namespace apr::gui {
namespace {

QString shortCount(std::uint64_t count) {
    auto value = static_cast<double>(count);
    int thousands = 0;
    for (; value >= 999.5 && thousands < 4; ++thousands) {
        value /= 1000;
    }
    return numberText(value, 2) + QStringList{"", "k", "M", "G", "T"}[thousands];
}

} // namespace

LevelBars::LevelBars() {
    nameWidget(this, tr("Particles per level"));
    setFont(smallFont(font()));
    setFixedHeight(2 * fontMetrics().height() + 18);
}

void LevelBars::setCounts(const std::vector<std::uint64_t>& perLevel) {
    m_counts.assign(perLevel.empty() ? 0 : largestCellExponent + 1, 0);
    QStringList lines;
    const int finest = static_cast<int>(perLevel.size()) - 1;
    for (int level = finest; level >= 1; --level) {
        m_counts[std::min(finest - level, largestCellExponent)] += perLevel[level];
        if (perLevel[level] > 0) {
            lines << tr("Level %1, width %2 in voxels: %3")
                         .arg(level)
                         .arg(1 << (finest - level))
                         .arg(countText(static_cast<std::int64_t>(perLevel[level])));
        }
    }
    setToolTip(lines.join('\n'));
    setAccessibleDescription(toolTip());
    update();
}

void LevelBars::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const int line = fontMetrics().height();
    const int labelWidth = fontMetrics().horizontalAdvance(tr("Particles")) + 6;
    painter.setPen(palette().placeholderText().color());
    painter.drawText(rect(), Qt::AlignLeft | Qt::AlignTop, tr("Particles"));
    painter.drawText(rect(), Qt::AlignLeft | Qt::AlignBottom, tr("Width"));

    const double pitch = static_cast<double>(width() - labelWidth) / (largestCellExponent + 1);
    for (int exponent = 0; exponent < std::ssize(m_counts); ++exponent) {
        const QRectF slot(labelWidth + exponent * pitch, 0, pitch, height());
        const double share = static_cast<double>(m_counts[exponent]) /
                             static_cast<double>(std::max<std::uint64_t>(1, std::ranges::max(m_counts)));
        const double barHeight = 2 + share * (height() - 2 * line - 4);
        painter.setPen(QPen(palette().dark(), 0.5));
        painter.setBrush(QColor(cellColour(exponent)));
        painter.drawRoundedRect(
            QRectF(slot.left() + 3, height() - line - 1 - barHeight, pitch - 6, barHeight), 1, 1);
        painter.setPen(palette().text().color());
        painter.drawText(slot, Qt::AlignHCenter | Qt::AlignTop, shortCount(m_counts[exponent]));
        painter.setPen(palette().placeholderText().color());
        painter.drawText(slot, Qt::AlignHCenter | Qt::AlignBottom, cellSizeText(exponent));
    }
}

} // namespace apr::gui
