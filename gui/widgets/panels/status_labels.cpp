#include "gui/models/preview/cursor_model.h"
#include "gui/models/preview/preview_model.h"
#include "gui/models/qt_text.h"
#include "gui/models/stack_model.h"
#include "gui/models/view_model.h"
#include "gui/widgets/controls/parts.h"
#include "gui/widgets/panels/panels.h"

#include <QProgressBar>

namespace apr::gui {
namespace {

QString positionText(const Voxel& voxel, const LengthsUm& voxelSizeUm) {
    QString text = QString("z %1  y %2  x %3").arg(voxel[0]).arg(voxel[1]).arg(voxel[2]);
    QStringList lengths;
    for (int axis = 2; axis >= 0 && voxelSizeUm[axis]; --axis) {
        lengths.prepend(
            QString("%1 %2").arg(QChar("zyx"[axis]), numberText(voxel[axis] * *voxelSizeUm[axis])));
    }
    return lengths.size() < 2 ? text : text + QString("  (%1 µm)").arg(lengths.join(", "));
}

QString readoutText(const Readout& readout, const LengthsUm& voxelSizeUm) {
    QStringList parts{positionText(readout.voxel, voxelSizeUm)};
    const auto add = [&](Layer layer, const QString& pattern, int digits) {
        if (readout.values.contains(layer)) {
            parts << pattern.arg(numberText(readout.values.at(layer), digits));
        }
    };
    add(Layer::Original, readout.isProjected ? QObject::tr("maximum %1") : QObject::tr("value %1"), 6);
    add(Layer::Reconstruction, QObject::tr("reconstructed %1"), 6);
    add(Layer::Levels, QObject::tr("level %2 (particle %1 wide)").arg(readout.cellSide), 3);
    add(Layer::Gradient, QObject::tr("gradient %1"), 3);
    add(Layer::Scale, QObject::tr("local contrast %1"), 3);
    return parts.join("   ·   ");
}

} // namespace

QWidget* makeCursorLabel(const StackModel& stack, const CursorModel& cursor) {
    auto* label = new ElidedLabel("");
    nameWidget(label, QObject::tr("Cursor"));
    label->setContentsMargins(10, 0, 0, 0);
    QObject::connect(&cursor, &CursorModel::changed, label, [&stack, &cursor, label] {
        const std::optional<Readout>& readout = cursor.readout();
        label->setText(readout ? readoutText(*readout, stack.description().voxelSizeUm) : QString());
    });
    return label;
}

QWidget* makeActivityLabel(const StackModel& stack, const ViewModel& view, const PreviewModel& preview) {
    QLabel* label = styledLabel("hint");
    nameWidget(label, QObject::tr("Activity"));
    label->setContentsMargins(0, 0, 8, 0);
    auto* busy = new QProgressBar;
    nameWidget(busy, QObject::tr("Busy"));
    busy->setFixedSize(110, 8);
    busy->setTextVisible(false);
    QWidget* both = row({busy, label});
    busy->hide();

    const auto refresh = [&stack, &view, &preview, label, busy] {
        QStringList parts;
        if (stack.isOpen() && !view.is3D()) {
            parts << QObject::tr("Zoom %1%").arg(qRound(100 * view.zoom()));
        }
        if (!preview.backendName().isEmpty()) {
            parts << QObject::tr("Preview on %1").arg(preview.backendName());
        }
        label->setText(parts.join("   ·   "));
        busy->setVisible(preview.isSlow());
        busy->setMaximum(preview.progress() > 0 ? 100 : 0);
        busy->setValue(qRound(100 * preview.progress()));
    };
    QObject::connect(&view, &ViewModel::changed, both, refresh);
    QObject::connect(&preview, &PreviewModel::activityChanged, both, refresh);
    return both;
}

} // namespace apr::gui
