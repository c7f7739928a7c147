#include "gui/widgets/panels/panels.h"

#include "gui/models/preview/curves_model.h"
#include "gui/models/preview/preview_model.h"
#include "gui/models/qt_text.h"
#include "gui/models/view_model.h"
#include "gui/widgets/controls/line_plot.h"
#include "gui/widgets/controls/parts.h"

namespace apr::gui {
namespace {

QString estimateText(const PreviewModel& preview, int channel) {
    const auto found = preview.thresholds(channel);
    if (!found) {
        return {};
    }
    const NoiseEstimate& estimate = found->estimate;
    return estimate.measured ? QObject::tr("Noise σ %1 on a background of %2")
                                   .arg(numberText(estimate.noise), numberText(estimate.background, 4))
                             : QObject::tr("No noise was found, so every detail is kept.");
}

LinePlot* makeProfilePlot(ViewModel& view, const CurvesModel& curves, const QString& title,
                          float NoiseEstimate::* value) {
    auto* plot =
        new LinePlot(title, false, [](double plane) { return QObject::tr("z %1").arg(qRound(plane)); }, 88);
    QObject::connect(&curves, &CurvesModel::changed, plot, [&curves, plot, value] {
        LinePlot::Curve curve;
        for (const PlaneNoise& point : curves.profile()) {
            curve.points << QPointF(point.plane, point.estimate.*value);
            curve.descriptions
                << QObject::tr("z %1: %2").arg(point.plane).arg(numberText(point.estimate.*value));
        }
        plot->setCurve(curve);
    });
    QObject::connect(plot, &LinePlot::pointPicked, plot, [&view, &curves](int index) {
        Voxel position = view.position();
        position[0] = curves.profile()[index].plane;
        view.setPosition(position);
    });
    return plot;
}

} // namespace

QWidget* makeNoisePanel(ViewModel& view, const PreviewModel& preview, CurvesModel& curves) {
    QLabel* estimate = wrappedLabel("");
    nameWidget(estimate, QObject::tr("Noise estimate"));
    estimate->setToolTip(
        QObject::tr("Measured in the darkest parts. The automatic thresholds follow from it."));
    QObject::connect(&preview, &PreviewModel::figuresChanged, estimate, [&view, &preview, estimate] {
        estimate->setText(estimateText(preview, view.channel()));
    });

    LinePlot* noise = makeProfilePlot(view, curves, QObject::tr("Noise per plane"), &NoiseEstimate::noise);
    QObject::connect(noise, &LinePlot::shownChanged, &curves, &CurvesModel::setProfileWanted);
    return column(
        {estimate, noise,
         makeProfilePlot(view, curves, QObject::tr("Background per plane"), &NoiseEstimate::background)});
}

} // namespace apr::gui
