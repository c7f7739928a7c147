#include "gui/widgets/panels/selection_panel.h"

#include "gui/models/qt_text.h"
#include "gui/models/workspace.h"
#include "gui/widgets/controls/file_dialogs.h"
#include "gui/widgets/controls/parts.h"
#include "gui/widgets/controls/range_boxes.h"
#include "gui/widgets/panels/channel_table.h"
#include "gui/widgets/panels/parameter_row.h"

#include <QCheckBox>
#include <QPushButton>
#include <QToolButton>

namespace apr::gui {
namespace {

QWidget* makeCropBoxes(Workspace& workspace) {
    SettingsModel& settings = workspace.settings;
    QCheckBox* crop = checkBox(QObject::tr("Crop"));
    crop->setToolTip(QObject::tr("Convert only a box. Drag its edges in the views, or type them here."));
    QObject::connect(crop, &QCheckBox::clicked, crop, [&workspace](bool on) { workspace.setCropped(on); });
    QObject::connect(&settings, &SettingsModel::changed, crop,
                     [&settings, crop] { crop->setChecked(settings.selection().region.has_value()); });

    QList<QWidget*> rows{crop};
    for (const int axis : {2, 1, 0}) {
        auto* boxes = new RangeBoxes(QString(axisLetter(axis)).toLower());
        QObject::connect(boxes, &RangeBoxes::edited, boxes, [&settings, axis](Range range) {
            Box region = settings.region();
            along(region, axis) = range;
            settings.setRegion(region);
        });
        QObject::connect(&settings, &SettingsModel::changed, boxes, [&workspace, boxes, axis] {
            const Box region = workspace.settings.region();
            boxes->setRange(along(region, axis), along(workspace.stack.description().shape, axis));
        });
        rows << boxes;
    }
    return column(rows, 3);
}

QWidget* makeMaskChooser(SettingsModel& settings) {
    QPushButton* choose = pushButton(QObject::tr("Mask…"), parameterToolTip(ParameterId::Mask));
    auto* name = new ElidedLabel("hint", Qt::ElideMiddle);
    QToolButton* remove = iconButton("close", QObject::tr("Remove the mask"));
    QObject::connect(choose, &QPushButton::clicked, choose, [&settings, choose] {
        askForImage(choose, QObject::tr("Choose a mask"),
                    [&settings](const QString& file) { settings.set(ParameterId::Mask, toPath(file)); });
    });
    QObject::connect(remove, &QToolButton::clicked, remove,
                     [&settings] { settings.set(ParameterId::Mask, {}); });
    QObject::connect(&settings, &SettingsModel::changed, name, [&settings, name, remove] {
        const std::filesystem::path& mask = settings.settings().mask;
        name->setText(mask.empty() ? QObject::tr("none") : toText(mask.filename()));
        remove->setVisible(!mask.empty());
    });
    return row({choose, name, remove});
}

QWidget* makeTimeChooser(Workspace& workspace) {
    SettingsModel& settings = workspace.settings;
    auto* times = new RangeBoxes(QObject::tr("t"));
    times->setToolTip(QObject::tr("The time points to convert"));
    QCheckBox* singleFile = checkBox(QObject::tr("All times in one file"));
    singleFile->setToolTip(QObject::tr("napari reads only the first time point of such a file."));
    QWidget* both = column({times, singleFile}, 3);
    QObject::connect(times, &RangeBoxes::edited, both, [&workspace](Range range) {
        Selection selection = workspace.settings.selection();
        const bool all = range.size() == workspace.stack.description().timePoints;
        selection.times = all ? std::nullopt : std::optional(range);
        workspace.settings.setSelection(selection);
    });
    QObject::connect(singleFile, &QCheckBox::clicked, both, [&settings](bool on) {
        Selection selection = settings.selection();
        selection.singleFile = on;
        settings.setSelection(selection);
    });
    QObject::connect(&settings, &SettingsModel::changed, both, [&workspace, both, times, singleFile] {
        const int count = workspace.stack.description().timePoints;
        both->setVisible(count > 1);
        times->setRange(workspace.settings.selection().times.value_or(Range{0, count}), count);
        singleFile->setChecked(workspace.settings.selection().singleFile);
    });
    return both;
}

} // namespace

QWidget* makeSelectionPanel(Workspace& workspace) {
    return column({makeCropBoxes(workspace), makeTimeChooser(workspace), makeChannelTable(workspace),
                   makeMaskChooser(workspace.settings)});
}

} // namespace apr::gui
