#include "gui/widgets/panels/cursor_label.h"

#include "gui/models/qt_text.h"
#include "gui/models/workspace.h"
#include "gui/widgets/controls/parts.h"

namespace apr::gui {
namespace {

QString positionText(const Voxel& voxel, const LengthsUm& voxelSizeUm) {
    QString text = QString("x %1  y %2  z %3").arg(voxel[2]).arg(voxel[1]).arg(voxel[0]);
    QStringList lengths;
    for (int axis = 2; axis >= 0 && voxelSizeUm[axis]; --axis) {
        lengths << numberText(voxel[axis] * *voxelSizeUm[axis]);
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
    add(Layer::Original, QObject::tr("value %1"), 6);
    add(Layer::Reconstruction, QObject::tr("reconstructed %1"), 6);
    add(Layer::Levels, QObject::tr("level %2 (cell of %1)").arg(readout.cellSide), 3);
    add(Layer::Gradient, QObject::tr("gradient %1"), 3);
    add(Layer::Scale, QObject::tr("scale %1"), 3);
    return parts.join("   ·   ");
}

} // namespace

QWidget* makeCursorLabel(Workspace& workspace) {
    auto* label = new ElidedLabel("");
    nameWidget(label, QObject::tr("Cursor"));
    label->setContentsMargins(10, 0, 0, 0);
    QObject::connect(&workspace.cursor, &CursorModel::changed, label, [&workspace, label] {
        const std::optional<Readout>& readout = workspace.cursor.readout();
        label->setText(readout ? readoutText(*readout, workspace.stack.description().voxelSizeUm)
                               : QString());
    });
    return label;
}

} // namespace apr::gui
