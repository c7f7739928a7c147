#include "gui/widgets/panels/panels.h"

#include "gui/models/preview/curves_model.h"
#include "gui/models/qt_text.h"
#include "gui/models/view_model.h"
#include "gui/widgets/controls/line_plot.h"
#include "gui/widgets/controls/parts.h"

namespace apr::gui {
namespace {

QString estimateText(const NoiseEstimate& estimate) {
    const NoiseCurve& curve = estimate.curve;
    if (!estimate.measured || curve.dark == 0) {
        return QObject::tr("No noise was found, so the guard keeps every voxel.");
    }
    const QString dark = QObject::tr("Noise σ %1 on a background of %2")
                             .arg(numberText(estimate.noise), numberText(estimate.background, 4));
    return curve.at(curve.top) > curve.dark
               ? QObject::tr("%1, rising to %2 at a brightness of %3")
                     .arg(dark, numberText(curve.at(curve.top)), numberText(curve.top))
               : dark;
}

LinePlot::Curve plotOf(const NoiseEstimate& estimate) {
    constexpr int steps = 48;
    const NoiseCurve& noise = estimate.curve;
    // A little beyond the top, to show that the curve is level from there on.
    const double span = 1.2 * std::max(double{noise.top} - noise.background, 10.0 * estimate.noise);
    LinePlot::Curve curve;
    for (int step = 0; step <= steps; ++step) {
        const double brightness = noise.background + span * std::pow(static_cast<double>(step) / steps, 2);
        curve.points << QPointF(brightness, noise.at(brightness));
        curve.descriptions << QObject::tr("σ %1 at a brightness of %2")
                                  .arg(numberText(noise.at(brightness)), numberText(brightness, 4));
    }
    return curve;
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

QWidget* makeNoisePanel(ViewModel& view, CurvesModel& curves) {
    QLabel* estimate = wrappedLabel("");
    nameWidget(estimate, QObject::tr("Noise estimate"));
    estimate->setToolTip(
        QObject::tr("Measured in this time point. The guard and the automatic thresholds follow the noise."));
    auto* byBrightness = new LinePlot(
        QObject::tr("Noise against brightness"), false,
        [](double brightness) { return numberText(brightness); }, 100);
    byBrightness->unsetCursor();
    QObject::connect(&curves, &CurvesModel::changed, estimate, [&curves, estimate, byBrightness] {
        const std::optional<NoiseEstimate>& found = curves.noise();
        estimate->setText(found ? estimateText(*found) : QString());
        byBrightness->setCurve(found ? plotOf(*found) : LinePlot::Curve());
    });

    LinePlot* noise = makeProfilePlot(view, curves, QObject::tr("Noise per plane"), &NoiseEstimate::noise);
    QObject::connect(noise, &LinePlot::shownChanged, &curves, &CurvesModel::setProfileWanted);
    return column(
        {estimate, byBrightness, noise,
         makeProfilePlot(view, curves, QObject::tr("Background per plane"), &NoiseEstimate::background)});
}

} // namespace apr::gui
