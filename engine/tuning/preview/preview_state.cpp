#include "engine/tuning/preview/preview_state.h"

#include "engine/compute/cpu/cpu_backend.h"
#include "engine/tuning/preview/cost.h"
#include "engine/tuning/preview/lattice_reading.h"

#include <cmath>

namespace apr {
namespace {

LatticeValues difference(LatticeValues reconstruction, const LatticeValues& original) {
    std::ranges::transform(reconstruction.values, original.values, reconstruction.values.begin(),
                           std::minus());
    reconstruction.unfinished = reconstruction.unfinished || original.unfinished;
    return reconstruction;
}

ImageSeries withTimes(ImageSeries series, Range times) {
    for (ChannelSeries& channel : series.channels) {
        const auto first = channel.timePoints.begin();
        channel.timePoints = std::vector(first + times.begin, first + times.end);
    }
    return series;
}

} // namespace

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

void PreviewState::forgetThresholds() {
    found.reset();
    std::erase_if(projections,
                  [](const auto& entry) { return std::get<Layer>(entry.first) != Layer::Original; });
}

std::optional<StackSample> PreviewState::quickSample(SampleSize size) const {
    constexpr std::int64_t soonCountedVoxels = std::int64_t{1} << 27;
    if (series.shape().count() * std::ssize(series.channels) <= soonCountedVoxels || backend->isGpu()) {
        return {};
    }
    return std::optional<StackSample>(std::in_place, work->input, 0, size, work->view.freeBytes());
}

const SeriesThresholds& PreviewState::thresholds(const RunControl& control) {
    if (found) {
        return *found;
    }
    const std::size_t bytes = backend->isGpu() ? memoryBytes : work->sample.spareBytes();
    std::optional<StackSample> quick = settings.targetRatio ? quickSample(SampleSize::Small) : std::nullopt;
    const auto find = [&](ThresholdFinder& own, const ImageSeries& part, int timeInView) {
        StackSample* cache = Range{0, part.timeCount()}.contains(timeInView) ? &work->sample : nullptr;
        return own.find(settings,
                        {*backend, part, bytes, cache, timeInView, quickPassVoxels, true,
                         cache != nullptr && quick ? &*quick : nullptr},
                        control);
    };
    const Range times = convertedTimes.clippedTo({0, series.timeCount()});
    found = settings.targetRatio && !times.empty()
                ? find(convertedFinder, withTimes(series, times), time - times.begin)
                : find(finder, series, time);
    return *found;
}

Recipe PreviewState::recipe(const RunControl& control) {
    Recipe current = recipeOf(finder.conversion(settings, series, thresholds(control), time, control));
    work->sample.pin(current);
    return current;
}

LatticeValues PreviewState::field(Quantity quantity, int channel, const Lattice& points,
                                  const RunControl& control, int parts) {
    const Recipe known = found || !thresholdsTakeAPass() ? recipe(control) : Recipe{settings.method, {}, {}};
    LatticeValues result = work->view.valuesAt({quantity, channel, points}, known, control, parts);
    // The fields of a tile are those of the whole stack.
    result.fromTiles = false;
    return result;
}

LatticeValues PreviewState::reconstruction(int channel, const Lattice& points, bool peaks,
                                           const RunControl& control, int parts) {
    return work->view.valuesAt({Quantity::Value, channel, points, peaks}, recipe(control), control, parts);
}

LatticeValues PreviewState::suppression(int channel, const Lattice& points, const RunControl& control,
                                        int parts) {
    const LevelRule rule(settings.method, thresholds(control).channels.at(channel).thresholds,
                         Levels(series.shape()).finest());
    const auto [gradient, fromTiles, unfinished] = field(Quantity::Gradient, channel, points, control, parts);
    const std::vector<float> intensity = field(Quantity::Intensity, channel, points, control, parts).values;
    const std::vector<float> scale = field(Quantity::Scale, channel, points, control, parts).values;
    const std::vector<float> mask =
        found->mask ? readLattice(*found->mask, points, {}, control) : std::vector<float>();
    const int acting = settings.isGuardOnly() ? ByIntensityThreshold : ~0;
    std::vector<float> flags(scale.size());
    for (std::size_t i = 0; i < flags.size(); ++i) {
        flags[i] = unfinished && std::isnan(gradient[i])
                       ? gradient[i]
                       : static_cast<float>((rule.suppression(gradient[i], intensity[i], scale[i]) & acting) |
                                            (!mask.empty() && mask[i] == 0 ? ByMask : 0));
    }
    return {std::move(flags), fromTiles, unfinished};
}

LatticeValues PreviewState::layer(Layer which, int channel, const Lattice& points, const RunControl& control,
                                  int parts) {
    switch (which) {
    case Layer::Original:
        return work->view.valuesAt({Quantity::Voxel, channel, points}, {}, control);
    case Layer::Levels:
        return work->view.valuesAt({Quantity::Level, channel, points}, recipe(control), control, parts);
    case Layer::Reconstruction:
        return reconstruction(channel, points, false, control, parts);
    case Layer::Error:
        return difference(reconstruction(channel, points, false, control, parts),
                          layer(Layer::Original, channel, points, control));
    case Layer::Suppressed:
        return suppression(channel, points, control, parts);
    default:
        if (which == Layer::Smoothed && SmoothedView::suits(points)) {
            return {work->smoothed.valuesAt(work->sample, channel, settings.method.fields.smoothing, points,
                                            control)};
        }
        return field(fieldOf(which), channel, points, control, parts);
    }
}

LatticeValues PreviewState::projection(Layer which, int channel, const Cut& cut, const RunControl& control,
                                       int parts) {
    if (which == Layer::Error) {
        return difference(projection(Layer::Reconstruction, channel, cut, control, parts),
                          projection(Layer::Original, channel, cut, control, parts));
    }
    Projection& kept = projections[{which, channel, cut.orientation}];
    if (which == Layer::Original) {
        return kept.valuesOf(cut, peaksOf(volume(channel)), control, parts);
    }
    return withWork([&] {
        // A run within one particle takes one look-up, and the background's particles are about this large.
        constexpr int run = 8;
        const auto read = [&](const Lattice& points, const RunControl& part) {
            return reconstruction(channel, points, true, part).values;
        };
        const bool isHeld = work->sample.whole() != nullptr;
        LatticeValues result = kept.valuesOf(cut, {series.shape(), {}, run, read, isHeld}, control, parts);
        result.fromTiles = !isHeld;
        return result;
    });
}

} // namespace apr
