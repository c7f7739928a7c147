#include "engine/tuning/thresholds/target_ratio.h"

#include "engine/base/text.h"
#include "engine/tuning/settings/parameter_table.h"

namespace apr {
namespace {

/// A search holds a stack of up to this many voxels; beyond it one streamed pass is quicker than a search.
constexpr std::int64_t heldVoxels = std::int64_t{1} << 27;
/// Two octaves of factors around the guess, which nearly always hold the answer.
constexpr int factorsPerPass = 8;
/// With so many time points, a better guess from a few of them is worth its cost.
constexpr int longSeries = 12;
/// Large stacks have smooth curves, and each refinement may cost another pass.
constexpr double smallStackBracket = 1.05;
constexpr double largeStackBracket = 1.25;

/// Searches on the sample's crops, exactly if they are the whole stack.
RatioSearch::Result searchSample(RatioSearch search, StackSample& sample, int time,
                                 const RecipeFamily& family, const RunControl& control) {
    const auto voxels = static_cast<double>(sample.input().shape().count());
    search.ratios = [&](std::span<const double> factors) {
        return std::vector{voxels /
                           sample.quickParticleCount(family.at(factors.front(), time), {control.stop, {}})};
    };
    return search.run();
}

RatioSearch::Result searchInPasses(RatioSearch search, const SeriesPasses& passes, const RecipeFamily& family,
                                   const std::vector<int>& times, const RunControl& control) {
    const double voxels =
        static_cast<double>(passes.series.shape().count()) * static_cast<double>(times.size());
    search.batch = factorsPerPass;
    search.ratios = [&](std::span<const double> factors) {
        std::vector<double> ratios(factors.size());
        for (std::size_t index = 0; index < times.size(); ++index) {
            std::vector<Recipe> recipes;
            for (const double factor : factors) {
                recipes.push_back(family.at(factor, times[index]));
            }
            const auto counts =
                countParticles(passes.backend, passes.series.channelsAt(times[index]), recipes,
                               passes.memoryBytes, partOf(control, index, times.size()));
            std::ranges::transform(ratios, counts, ratios.begin(), std::plus());
        }
        std::ranges::transform(ratios, ratios.begin(),
                               [voxels](double particles) { return voxels / particles; });
        return ratios;
    };
    return search.run();
}

} // namespace

Thresholds RecipeFamily::Fixed::scaled(Thresholds thresholds, double factor) const {
    const auto scale = [factor](float& threshold, bool isFixed, float least, float most = FLT_MAX) {
        threshold =
            isFixed ? threshold : static_cast<float>(std::clamp<double>(threshold * factor, least, most));
    };
    scale(thresholds.gradient, gradient, 0);
    scale(thresholds.scaleFloor, scaleFloor, FLT_MIN);
    if (thresholds.guard) {
        scale(*thresholds.guard, guard, 0, parameter(ParameterId::Guard).maximum);
    }
    return thresholds;
}

Recipe RecipeFamily::at(double factor, int time) const {
    Recipe recipe = base(time);
    for (std::size_t channel = 0; channel < recipe.steering.size(); ++channel) {
        if (auto& thresholds = recipe.steering[channel]) {
            thresholds = fixed[channel].scaled(*thresholds, factor);
        }
    }
    return recipe;
}

TargetOutcome reachRatio(const SeriesPasses& passes, const RecipeFamily& family, double target,
                         const RunControl& control) {
    const ImageSeries& series = passes.series;
    const std::int64_t voxels = series.shape().count() * series.timeCount();
    RatioSearch search{target, voxels <= heldVoxels ? smallStackBracket : largeStackBracket, {}};
    {
        std::optional<StackInput> ownInput;
        std::optional<StackSample> ownSample;
        if (passes.cache == nullptr) {
            // A byte per voxel is room for a sample of an eighth, which is enough for a guess.
            const std::size_t bytes =
                voxels <= heldVoxels ? passes.memoryBytes : std::min<std::size_t>(passes.memoryBytes, voxels);
            ownInput.emplace(passes.backend, series.channelsAt(series.timeCount() / 2), bytes);
            ownSample.emplace(*ownInput, heldVoxels);
        }
        StackSample& sample = ownSample ? *ownSample : *passes.cache;
        const int time = ownSample ? series.timeCount() / 2 : passes.cacheTime;
        if (passes.quickCache != nullptr) {
            search.guess = searchSample(search, *passes.quickCache, time, family, control).factor;
        }
        const RatioSearch::Result found = searchSample(search, sample, time, family, control);
        const bool exact = sample.whole() != nullptr && series.timeCount() == 1;
        if (exact || voxels > passes.mostCountedVoxels) {
            return {found, !exact};
        }
        search.guess = found.factor;
    }
    passes.backend.releaseIdleMemory();
    if (series.timeCount() >= longSeries) {
        search.guess =
            searchInPasses(search, passes, family, sampledTimes(series), {control.stop, {}}).factor;
    }
    const std::vector<int> times = chosenOrAll({}, series.timeCount(), "time point", "");
    return {searchInPasses(search, passes, family, times, control), false};
}

} // namespace apr
