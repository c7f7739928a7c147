#include "gui/widgets/panels/activity_label.h"

#include "gui/models/workspace.h"
#include "gui/widgets/controls/parts.h"

#include <QProgressBar>

namespace apr::gui {

QWidget* makeActivityLabel(Workspace& workspace) {
    QLabel* label = styledLabel("hint");
    nameWidget(label, QObject::tr("Activity"));
    label->setContentsMargins(0, 0, 8, 0);
    auto* busy = new QProgressBar;
    nameWidget(busy, QObject::tr("Busy"));
    busy->setFixedSize(110, 8);
    busy->setTextVisible(false);
    QWidget* both = row({busy, label});
    busy->hide();

    const auto refresh = [&workspace, label, busy] {
        const PreviewModel& preview = workspace.preview;
        QStringList parts;
        if (workspace.stack.isOpen() && !workspace.view.is3D()) {
            parts << QObject::tr("Zoom %1%").arg(qRound(100 * workspace.view.zoom()));
        }
        if (!preview.backendName().isEmpty()) {
            parts << QObject::tr("Preview on %1").arg(preview.backendName());
        }
        label->setText(parts.join("   ·   "));
        busy->setVisible(preview.isSlow());
        busy->setMaximum(preview.progress() > 0 ? 100 : 0);
        busy->setValue(qRound(100 * preview.progress()));
    };
    QObject::connect(&workspace.view, &ViewModel::changed, both, refresh);
    QObject::connect(&workspace.preview, &PreviewModel::activityChanged, both, refresh);
    return both;
}

} // namespace apr::gui
