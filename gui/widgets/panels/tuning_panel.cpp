#include "gui/models/preview/curves_model.h"
#include "gui/models/preview/preview_model.h"
#include "gui/models/qt_text.h"
#include "gui/models/settings_model.h"
#include "gui/models/stack_model.h"
#include "gui/models/view_model.h"
#include "gui/widgets/controls/line_plot.h"
#include "gui/widgets/controls/number_box.h"
#include "gui/widgets/controls/parts.h"
#include "gui/widgets/controls/section.h"
#include "gui/widgets/panels/panels.h"
#include "gui/widgets/panels/parameter_row.h"
#include "gui/widgets/panels/preset_chooser.h"

#include <QCheckBox>
#include <QScrollArea>

namespace apr::gui {
namespace {

QPointF pointOf(const CostEstimate& cost) {
    return {static_cast<double>(cost.fileBytes), cost.rmsInNoise};
}

LinePlot::Curve curveOf(const PreviewModel& preview, const CurvesModel& curves) {
    LinePlot::Curve curve;
    for (const TradeOff& point : curves.tradeOffs()) {
        curve.points << pointOf(point.cost);
        curve.descriptions << QObject::tr(
                                  "About %1, error %2 × noise, %3 voxels per particle. Click to use it.")
                                  .arg(bytesText(static_cast<std::int64_t>(point.cost.fileBytes)),
                                       numberText(point.cost.rmsInNoise),
                                       numberText(point.voxelsPerParticle));
    }
    if (preview.cost()) {
        curve.marker = pointOf(*preview.cost());
    }
    return curve;
}

/// A ratio to aim for, and the curve of error against file size, whose points can be picked.
QWidget* makeSizeTargetPanel(SettingsModel& settings, ViewModel& view, const PreviewModel& preview,
                             CurvesModel& curves) {
    auto* plot = new LinePlot(
        QObject::tr("Error against file size"), true,
        [](double bytes) { return bytesText(std::llround(bytes)); }, 130);
    const auto refresh = [&preview, &curves, plot] { plot->setCurve(curveOf(preview, curves)); };
    QObject::connect(&curves, &CurvesModel::changed, plot, refresh);
    QObject::connect(&preview, &PreviewModel::figuresChanged, plot, refresh);
    QObject::connect(plot, &LinePlot::shownChanged, &curves, &CurvesModel::setTradeOffsWanted);
    QObject::connect(plot, &LinePlot::pointPicked, plot, [&settings, &curves](int index) {
        // The curve may be older than the other settings, so only its thresholds are taken.
        settings.takeThresholdsOf(curves.tradeOffs()[index].settings);
    });
    QWidget* panel = column(
        {new ParameterRow(settings, view, preview, ParameterId::TargetRatio), plot,
         wrappedLabel(
             "hint",
             QObject::tr(
                 "The error is in units of the noise. You are at the ring. Click a point to go there."))});
    QObject::connect(&settings, &SettingsModel::changed, panel, [&settings, panel] {
        // No factor moves a K of 0.
        const Settings& now = settings.settings();
        panel->setEnabled(!now.isGuardOnly() || settings.guard() > 0.0F || now.targetRatio);
    });
    return panel;
}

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

QWidget* makeControl(SettingsModel& settings, ViewModel& view, const PreviewModel& preview,
                     const Parameter& parameter) {
    QWidget* control = parameter.kind == ParameterKind::Flag ? makeFlagBox(settings, parameter.id)
                       : parameter.kind == ParameterKind::Triple
                           ? makeTripleRow(settings, parameter)
                           : new ParameterRow(settings, view, preview, parameter.id);
    const bool actsWithGuardAlone = parameter.id == ParameterId::Guard ||
                                    parameter.id == ParameterId::IntensityThreshold ||
                                    parameter.id == ParameterId::Quantize;
    if (!actsWithGuardAlone) {
        QObject::connect(&settings, &SettingsModel::changed, control,
                         [&settings, control] { control->setEnabled(!settings.settings().isGuardOnly()); });
    }
    return control;
}

QWidget* makeGuardHint(const SettingsModel& settings) {
    QLabel* hint = wrappedLabel("hint");
    nameWidget(hint, QObject::tr("What the guard does"));
    QObject::connect(&settings, &SettingsModel::changed, hint, [&settings, hint] {
        const std::optional<float> guard = settings.guard();
        hint->setText(
            !guard ? QObject::tr("The guard is off, so small dim objects can be lost.")
            : *guard == 0
                ? QObject::tr("The guard keeps every difference between voxels.")
                : QObject::tr(
                      "The guard keeps even a single voxel that stands out. Lower it to keep fainter ones."));
    });
    return hint;
}

QWidget* makeChannelHint(const StackModel& stack, const ViewModel& view) {
    auto* hint = new ElidedLabel("heading");
    QObject::connect(&view, &ViewModel::changed, hint, [&stack, &view, hint] {
        const SourceDescription& description = stack.description();
        hint->setVisible(description.channelCount() > 1);
        hint->setText(QObject::tr("Thresholds of %1").arg(channelTitle(description, view.channel())));
    });
    return hint;
}

} // namespace

QWidget* makeTuningPanel(const StackModel& stack, SettingsModel& settings, ViewModel& view,
                         const PreviewModel& preview, CurvesModel& curves) {
    QList<QWidget*> main{new PresetChooser(settings)};
    QList<QWidget*> fine;
    QList<QWidget*> expert;
    for (const Parameter& parameter : parameterTable()) {
        const bool hasOwnPanel = parameter.id == ParameterId::Mask ||
                                 parameter.id == ParameterId::SteeringChannels ||
                                 parameter.id == ParameterId::TargetRatio;
        if (parameter.id == ParameterId::GradientThreshold) {
            fine << makeChannelHint(stack, view);
        }
        if (parameter.id == ParameterId::Guard) {
            main << makeControl(settings, view, preview, parameter) << makeGuardHint(settings);
        } else if (!hasOwnPanel) {
            (parameter.expert ? expert : fine) << makeControl(settings, view, preview, parameter);
        }
    }
    main << new Section(QObject::tr("Fine-tune"), column(fine, 8), false)
         << new Section(QObject::tr("Aim for a size"), makeSizeTargetPanel(settings, view, preview, curves),
                        false)
         << new Section(QObject::tr("Expert settings"), column(expert, 8), false);
    return scrollingColumn(main);
}

} // namespace apr::gui
