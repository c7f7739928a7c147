#include "gui/widgets/panels/tuning_panel.h"

#include "gui/models/workspace.h"
#include "gui/widgets/controls/axis_boxes.h"
#include "gui/widgets/controls/parts.h"
#include "gui/widgets/controls/section.h"
#include "gui/widgets/panels/parameter_row.h"
#include "gui/widgets/panels/preset_chooser.h"
#include "gui/widgets/panels/size_target_panel.h"

#include <QCheckBox>
#include <QScrollArea>

namespace apr::gui {
namespace {

QWidget* makeFlagBox(SettingsModel& settings, ParameterId id) {
    QCheckBox* box = checkBox(parameterLabel(id));
    box->setToolTip(parameterToolTip(id));
    QObject::connect(box, &QCheckBox::clicked, box, [&settings, id](bool on) { settings.set(id, on); });
    QObject::connect(&settings, &SettingsModel::changed, box,
                     [&settings, id, box] { box->setChecked(std::get<bool>(settings.value(id))); });
    return box;
}

QWidget* makeTripleRow(SettingsModel& settings, const Parameter& parameter) {
    using Triple = std::array<float, 3>;
    const ParameterId id = parameter.id;
    auto* boxes = new AxisBoxes(parameterLabel(id), parameter.minimum, parameter.maximum);
    QObject::connect(
        boxes, &AxisBoxes::edited, boxes, [&settings, id](int axis, std::optional<double> value) {
            Triple triple = std::get<Triple>(settings.value(id));
            triple[axis] = static_cast<float>(value.value_or(std::get<Triple>(parameterValue({}, id))[axis]));
            settings.set(id, triple);
        });
    QObject::connect(&settings, &SettingsModel::changed, boxes, [&settings, id, boxes] {
        const Triple triple = std::get<Triple>(settings.value(id));
        boxes->setValues({triple[0], triple[1], triple[2]});
    });
    QWidget* row =
        column({plainLabel(parameterLabel(id) + "  " + QString::fromUtf8(parameter.symbol)), boxes}, 3);
    row->setToolTip(parameterToolTip(id));
    return row;
}

QWidget* makeControl(Workspace& workspace, const Parameter& parameter) {
    if (parameter.kind == ParameterKind::Flag) {
        return makeFlagBox(workspace.settings, parameter.id);
    }
    if (parameter.kind == ParameterKind::Triple) {
        return makeTripleRow(workspace.settings, parameter);
    }
    auto* row = new ParameterRow(workspace, parameter.id);
    if (parameter.id == ParameterId::Quantize) {
        QObject::connect(&workspace.settings, &SettingsModel::changed, row, [&workspace, row] {
            row->setEnabled(workspace.stack.description().type == VoxelType::UInt16 ||
                            workspace.settings.settings().quantize);
        });
    }
    return row;
}

QWidget* makeChannelHint(Workspace& workspace) {
    auto* hint = new ElidedLabel("heading");
    QObject::connect(&workspace.view, &ViewModel::changed, hint, [&workspace, hint] {
        const SourceDescription& description = workspace.stack.description();
        hint->setVisible(description.channelCount() > 1);
        hint->setText(
            QObject::tr("Thresholds of %1").arg(channelTitle(description, workspace.view.channel())));
    });
    return hint;
}

} // namespace

QWidget* makeTuningPanel(Workspace& workspace) {
    QList<QWidget*> main{new PresetChooser(workspace.settings)};
    QList<QWidget*> expert;
    for (const Parameter& parameter : parameterTable()) {
        const bool hasOwnPanel = parameter.id == ParameterId::Mask ||
                                 parameter.id == ParameterId::SteeringChannels ||
                                 parameter.id == ParameterId::TargetRatio;
        if (parameter.id == ParameterId::GradientThreshold) {
            main << makeChannelHint(workspace);
        }
        if (!hasOwnPanel) {
            (parameter.expert ? expert : main) << makeControl(workspace, parameter);
        }
    }
    main << new Section(QObject::tr("Aim for a size"), makeSizeTargetPanel(workspace), false)
         << new Section(QObject::tr("Expert settings"), column(expert, 8), false);
    return scrollingColumn(main);
}

} // namespace apr::gui
