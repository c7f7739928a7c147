#include "gui/widgets/panels/size_target_panel.h"

#include "gui/models/qt_text.h"
#include "gui/models/workspace.h"
#include "gui/widgets/controls/line_plot.h"
#include "gui/widgets/controls/parts.h"
#include "gui/widgets/panels/parameter_row.h"

namespace apr::gui {
namespace {

QPointF pointOf(const CostEstimate& cost) {
    return {static_cast<double>(cost.fileBytes), cost.rmsError};
}

LinePlot::Curve curveOf(const Workspace& workspace) {
    LinePlot::Curve curve;
    for (const TradeOff& point : workspace.curves.tradeOffs()) {
        curve.points << pointOf(point.cost);
        curve.descriptions << QObject::tr("About %1, error %2, %3 voxels per particle. Click to use it.")
                                  .arg(bytesText(static_cast<std::int64_t>(point.cost.fileBytes)),
                                       numberText(point.cost.rmsError), numberText(point.voxelsPerParticle));
    }
    if (workspace.preview.cost()) {
        curve.marker = pointOf(*workspace.preview.cost());
    }
    return curve;
}

} // namespace

QWidget* makeSizeTargetPanel(Workspace& workspace) {
    auto* plot = new LinePlot(
        QObject::tr("Error against file size"), true,
        [](double bytes) { return bytesText(std::llround(bytes)); }, 130);
    const auto refresh = [&workspace, plot] { plot->setCurve(curveOf(workspace)); };
    QObject::connect(&workspace.curves, &CurvesModel::changed, plot, refresh);
    QObject::connect(&workspace.preview, &PreviewModel::figuresChanged, plot, refresh);
    QObject::connect(plot, &LinePlot::shownChanged, &workspace.curves, &CurvesModel::setTradeOffsWanted);
    QObject::connect(plot, &LinePlot::pointPicked, plot, [&workspace](int index) {
        // The curve may be older than the other settings, so only its thresholds are taken.
        workspace.settings.takeThresholdsOf(workspace.curves.tradeOffs()[index].settings);
    });
    return column({new ParameterRow(workspace, ParameterId::TargetRatio), plot,
                   wrappedLabel("hint", QObject::tr("You are at the ring. Click a point to go there."))});
}

} // namespace apr::gui
