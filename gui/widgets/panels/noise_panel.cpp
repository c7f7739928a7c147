#include "gui/widgets/panels/noise_panel.h"

#include "gui/models/qt_text.h"
#include "gui/models/workspace.h"
#include "gui/widgets/controls/line_plot.h"
#include "gui/widgets/controls/parts.h"

namespace apr::gui {
namespace {

QString estimateText(const Workspace& workspace) {
    const auto found = workspace.preview.thresholds(workspace.view.channel());
    if (!found) {
        return {};
    }
    const NoiseEstimate& estimate = found->estimate;
    return estimate.measured ? QObject::tr("Noise σ %1 on a background of %2")
                                   .arg(numberText(estimate.noise), numberText(estimate.background, 4))
                             : QObject::tr("No noise was found, so every detail is kept.");
}

LinePlot* makeProfilePlot(Workspace& workspace, const QString& title, float NoiseEstimate::* value) {
    auto* plot =
        new LinePlot(title, false, [](double plane) { return QObject::tr("z %1").arg(qRound(plane)); }, 88);
    QObject::connect(&workspace.curves, &CurvesModel::changed, plot, [&workspace, plot, value] {
        LinePlot::Curve curve;
        for (const PlaneNoise& point : workspace.curves.profile()) {
            curve.points << QPointF(point.plane, point.estimate.*value);
            curve.descriptions
                << QObject::tr("z %1: %2").arg(point.plane).arg(numberText(point.estimate.*value));
        }
        plot->setCurve(curve);
    });
    QObject::connect(plot, &LinePlot::pointPicked, plot, [&workspace](int index) {
        Voxel position = workspace.view.position();
        position[0] = workspace.curves.profile()[index].plane;
        workspace.view.setPosition(position);
    });
    return plot;
}

} // namespace

QWidget* makeNoisePanel(Workspace& workspace) {
    QLabel* estimate = wrappedLabel("");
    nameWidget(estimate, QObject::tr("Noise estimate"));
    estimate->setToolTip(
        QObject::tr("Measured in the darkest parts. The automatic thresholds follow from it."));
    QObject::connect(&workspace.preview, &PreviewModel::figuresChanged, estimate,
                     [&workspace, estimate] { estimate->setText(estimateText(workspace)); });

    LinePlot* noise = makeProfilePlot(workspace, QObject::tr("Noise per plane"), &NoiseEstimate::noise);
    QObject::connect(noise, &LinePlot::shownChanged, &workspace.curves, &CurvesModel::setProfileWanted);
    return column(
        {estimate, noise,
         makeProfilePlot(workspace, QObject::tr("Background per plane"), &NoiseEstimate::background)});
}

} // namespace apr::gui
