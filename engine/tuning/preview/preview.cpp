#include "engine/tuning/preview/preview.h"

#include "engine/tuning/preview/cost.h"
#include "engine/tuning/preview/histogram.h"
#include "engine/tuning/preview/lattice_reading.h"
#include "engine/tuning/preview/lost_places.h"
#include "engine/tuning/preview/particle_cloud.h"
#include "engine/tuning/preview/preview_state.h"
#include "engine/tuning/preview/view_lattices.h"

namespace apr {
namespace {

ParticleCounts countsOf(StackSample& sample, const Recipe& recipe, const RunControl& control) {
    ParticleCounts counts;
    for (const double count : sample.particlesPerLevel(recipe, control)) {
        counts.total += counts.perLevel.emplace_back(std::llround(count));
    }
    counts.voxelsPerParticle =
        static_cast<double>(sample.input().shape().count()) / static_cast<double>(counts.total);
    counts.exact = sample.whole() != nullptr;
    return counts;
}

} // namespace

Preview::Preview(ImageSeries series, std::size_t memoryBytes)
    : m_state(std::make_unique<PreviewState>(std::move(series), memoryBytes)) {}

Preview::~Preview() = default;

void Preview::setBackend(std::unique_ptr<Backend> backend) {
    m_state->work.reset();
    m_state->projections.clear();
    m_state->backend = std::move(backend);
}

const Backend& Preview::backend() const {
    return *m_state->backend;
}

void Preview::setSettings(const Settings& settings) {
    if (settings != m_state->settings) {
        validateFor(settings, m_state->series);
        m_state->settings = settings;
        m_state->forgetThresholds();
    }
}

void Preview::setConvertedTimes(Range times) {
    if (std::exchange(m_state->convertedTimes, times) != times) {
        m_state->convertedFinder = {};
        m_state->forgetThresholds();
    }
}

void Preview::setTime(int time) {
    time = std::clamp(time, 0, m_state->series.timeCount() - 1);
    if (std::exchange(m_state->time, time) != time) {
        m_state->projections.clear();
        m_state->work.reset();
    }
}

SeriesThresholds Preview::thresholds(const RunControl& control) {
    return m_state->withWork([&] { return m_state->thresholds(control); });
}

SliceImage Preview::slice(Layer layer, int channel, const Cut& cut, const RunControl& control, int parts) {
    const Volume& volume = m_state->volume(channel);
    const CutLayout layout = layOutCut(cut, volume.shape());
    SliceImage image = layout.image;
    if (layout.lattice.shape().count() == 0) {
        return image;
    }
    LatticeValues result = cut.depth > 1 ? m_state->projection(layer, channel, cut, control, parts)
                           : layer == Layer::Original && !m_state->work
                               ? LatticeValues{readLattice(volume, layout.lattice, {}, control)}
                               : m_state->withWork([&] {
                                     return m_state->layer(layer, channel, layout.lattice, control, parts);
                                 });
    image.pixels = std::move(result.values);
    image.provisional = result.fromTiles;
    image.unfinished = result.unfinished;
    return image;
}

Probe Preview::probe(int channel, int z, int y, int x, const RunControl& control) {
    const Shape shape = m_state->volume(channel).shape();
    const Lattice point{{clampIndex(z, shape.z)}, {clampIndex(y, shape.y)}, {clampIndex(x, shape.x)}};
    return m_state->withWork([&] {
        const auto at = [&](Layer layer) {
            return m_state->layer(layer, channel, point, control).values.front();
        };
        const LatticeValues level = m_state->layer(Layer::Levels, channel, point, control);
        return Probe{at(Layer::Original), at(Layer::Reconstruction), static_cast<int>(level.values.front()),
                     at(Layer::Gradient), at(Layer::Intensity),      at(Layer::Scale),
                     level.fromTiles};
    });
}

ParticleCounts Preview::counts(const RunControl& control) {
    return m_state->withWork(
        [&] { return countsOf(m_state->work->sample, m_state->recipe(control), control); });
}

std::optional<FirstEstimate> Preview::firstEstimate(int channel, const RunControl& control) {
    return m_state->withWork([&]() -> std::optional<FirstEstimate> {
        std::optional<StackSample> quick = m_state->quickSample(SampleSize::Small);
        if (!quick) {
            return {};
        }
        StackSample& sample = *quick;
        const Recipe recipe = m_state->recipe(control);
        const auto histogram = [&](Quantity field) {
            return histogramOfField(sample, field, channel, recipe.method, control);
        };
        return FirstEstimate{countsOf(sample, recipe, control),
                             estimateCost(sample, recipe, channel, noise(channel, control), control),
                             histogram(Quantity::Gradient), histogram(Quantity::Intensity),
                             histogram(Quantity::Scale)};
    });
}

std::vector<double> Preview::voxelsPerParticleAlone(const RunControl& control) {
    return m_state->withWork([&] {
        const Recipe all = m_state->recipe(control);
        std::vector<double> ratios(all.steering.size());
        for (std::size_t channel = 0; channel < ratios.size(); ++channel) {
            if (all.steering[channel]) {
                Recipe alone = all;
                std::ranges::fill(alone.steering, std::nullopt);
                alone.steering[channel] = all.steering[channel];
                ratios[channel] = static_cast<double>(m_state->series.shape().count()) /
                                  m_state->work->sample.quickParticleCount(alone, control);
            }
        }
        return ratios;
    });
}

CostEstimate Preview::cost(int channel, const RunControl& control) {
    return m_state->withWork([&] {
        return estimateCost(m_state->work->sample, m_state->recipe(control), channel, noise(channel, control),
                            control);
    });
}

LostPlaces Preview::lostPlaces(int channel, const RunControl& control) {
    return m_state->withWork([&] {
        const Recipe recipe = m_state->recipe(control);
        const NoiseEstimate estimate = noise(channel, control);
        Thresholds thresholds = m_state->found->channels.at(channel).thresholds;
        thresholds.ownNoise = estimate.curve;
        return findLostPlaces(m_state->work->sample, recipe, channel, thresholds, estimate.noise, control);
    });
}

NoiseEstimate Preview::noise(int channel, const RunControl& control) {
    return m_state->finder.noise(m_state->settings, m_state->series, channel, m_state->time, control);
}

Histogram Preview::histogram(Layer layer, int channel, const RunControl& control) {
    const Volume& volume = m_state->volume(channel);
    if (layer == Layer::Original) {
        return histogramOfVoxels(volume, control);
    }
    return m_state->withWork([&] {
        return histogramOfField(m_state->work->sample, fieldOf(layer), channel, m_state->settings.method,
                                control);
    });
}

std::vector<PlaneNoise> Preview::noiseProfile(int channel, const RunControl& control) {
    constexpr int plottedPlanes = 256;
    const Volume* mask = m_state->finder.mask(m_state->settings, m_state->series).get();
    return apr::noiseProfile(m_state->volume(channel), mask, plottedPlanes, control);
}

std::vector<TradeOff> Preview::tradeOffs(int channel, const RunControl& control) {
    return m_state->withWork([&] {
        PreviewState::Work& work = *m_state->work;
        const Recipe onScreen = m_state->recipe(control);
        std::optional<StackSample> quick = m_state->quickSample(SampleSize::Medium);
        return work.curve.compute(work.sample, quick ? &*quick : nullptr, onScreen, m_state->series,
                                  m_state->settings, *m_state->found, channel, control);
    });
}

ReducedVolume Preview::reducedVolume(Layer layer, int channel, std::int64_t maxVoxels, int maxSide,
                                     const RunControl& control) {
    const Volume& volume = m_state->volume(channel);
    const Lattice points = reducedLattice(volume.shape(), maxVoxels, maxSide);
    const Shape step{points.z.step, points.y.step, points.x.step};
    if (layer == Layer::Original) {
        const Shape reach = affordableReach(points);
        return {points.shape(), step, readLattice(volume, points, reach, control), reach != step};
    }
    LatticeValues result =
        m_state->withWork([&] { return m_state->reconstruction(channel, points, true, control); });
    return {points.shape(), step, std::move(result.values), result.fromTiles};
}

ParticleCloud Preview::particleCloud(int channel, std::size_t maxPoints, const RunControl& control) {
    return m_state->withWork([&] {
        return apr::particleCloud(m_state->work->sample, m_state->recipe(control), channel, maxPoints,
                                  control);
    });
}

} // namespace apr
