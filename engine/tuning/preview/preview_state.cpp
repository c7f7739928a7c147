#include "engine/tuning/preview/preview_state.h"

#include "engine/compute/cpu/cpu_backend.h"
#include "engine/tuning/preview/cost.h"
#include "engine/tuning/preview/lattice_reading.h"

namespace apr {

Quantity fieldOf(Layer layer) {
    return layer == Layer::Gradient ? Quantity::Gradient
           : layer == Layer::Scale  ? Quantity::Scale
                                    : Quantity::Intensity;
}

PreviewState::PreviewState(ImageSeries chosen, std::size_t budgetBytes)
    : series(std::move(chosen)), memoryBytes(budgetBytes), backend(makeCpuBackend()) {}

void PreviewState::beginWork() {
    if (!work) {
        checkChannels(series.channelsAt(time));
        work = std::make_unique<Work>(*backend, series.channelsAt(time), memoryBytes);
    }
}

const SeriesThresholds& PreviewState::thresholds(const RunControl& control) {
    if (!found) {
        const std::size_t bytes = backend->isGpu() ? memoryBytes : work->sample.spareBytes();
        found = finder.find(settings, {*backend, series, bytes, &work->sample, time, quickPassVoxels, true},
                            control);
    }
    return *found;
}

Recipe PreviewState::recipe(const RunControl& control) {
    Recipe current = recipeOf(finder.conversion(settings, series, thresholds(control), time, control));
    work->sample.pin(current);
    return current;
}

std::vector<float> PreviewState::field(Quantity quantity, int channel, const Lattice& points,
                                       const RunControl& control) {
    const Recipe known = found || !thresholdsTakeAPass() ? recipe(control) : Recipe{settings.method, {}, {}};
    return work->view.valuesAt({quantity, channel, points}, known, control).values;
}

LatticeValues PreviewState::reconstruction(int channel, const Lattice& points, bool peaks,
                                           const RunControl& control) {
    return work->view.valuesAt({Quantity::Value, channel, points, peaks}, recipe(control), control);
}

std::vector<float> PreviewState::suppression(int channel, const Lattice& points, const RunControl& control) {
    const LevelRule rule(settings.method, thresholds(control).channels.at(channel).thresholds,
                         Levels(series.shape()).finest());
    const std::vector<float> gradient = field(Quantity::Gradient, channel, points, control);
    const std::vector<float> intensity = field(Quantity::Intensity, channel, points, control);
    const std::vector<float> scale = field(Quantity::Scale, channel, points, control);
    const std::vector<float> mask =
        found->mask ? readLattice(*found->mask, points, {}, control) : std::vector<float>();
    const int acting = settings.isGuardOnly() ? ByIntensityThreshold : ~0;
    std::vector<float> flags(scale.size());
    for (std::size_t i = 0; i < flags.size(); ++i) {
        flags[i] = static_cast<float>((rule.suppression(gradient[i], intensity[i], scale[i]) & acting) |
                                      (!mask.empty() && mask[i] == 0 ? ByMask : 0));
    }
    return flags;
}

LatticeValues PreviewState::layer(Layer which, int channel, const Lattice& points,
                                  const RunControl& control) {
    switch (which) {
    case Layer::Original:
        return work->view.valuesAt({Quantity::Voxel, channel, points}, {}, control);
    case Layer::Levels:
        return work->view.valuesAt({Quantity::Level, channel, points}, recipe(control), control);
    case Layer::Reconstruction:
        return reconstruction(channel, points, false, control);
    case Layer::Error: {
        LatticeValues error = reconstruction(channel, points, false, control);
        std::ranges::transform(error.values, layer(Layer::Original, channel, points, control).values,
                               error.values.begin(), std::minus());
        return error;
    }
    case Layer::Suppressed:
        return {suppression(channel, points, control)};
    default:
        if (which == Layer::Smoothed && SmoothedView::suits(points)) {
            return {work->smoothed.valuesAt(work->sample, channel, settings.method.fields.smoothing, points,
                                            control)};
        }
        return {field(fieldOf(which), channel, points, control)};
    }
}

} // namespace apr
