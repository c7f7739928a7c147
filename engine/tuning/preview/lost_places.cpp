#include "engine/tuning/preview/lost_places.h"

#include "engine/compute/steps/particle_steps.h"

namespace apr {
namespace {

void keepWorst(std::vector<LostPlace>& places) {
    const auto kept = places.begin() + std::min<std::ptrdiff_t>(std::ssize(places), LostPlaces::mostListed);
    std::ranges::partial_sort(places, kept, {}, [](const LostPlace& place) {
        return std::tuple(-std::abs(place.excess), place.z, place.y, place.x);
    });
    places.erase(kept, places.end());
}

} // namespace

LostPlaces findLostPlaces(StackSample& sample, const Recipe& recipe, int channel,
                          const Thresholds& thresholds, float leastNoise, const RunControl& control) {
    const std::optional<GuardSettings> guard = recipe.guardOf(channel);
    const float quantize = recipe.valueRule(channel).quantize;
    // The guard has then tested every cell by limits that are at least as strict.
    if (guard && (guard->deviations <= defaultGuard || guard->noise.dark == 0) && quantize <= 1) {
        return {0, true, {}};
    }
    const GuardSettings settings{defaultGuard, thresholds.ownNoise, thresholds.intensity};
    const LossRule rule(settings.noise, leastNoise,
                        recipe.valueType(sample.input().type()) != VoxelType::Float32, quantize);
    LostPlaces lost{0, sample.whole() != nullptr, {}};
    double count = 0;
    sample.forEach(control, [&](CachedCrop& crop, double weight, const RunControl& part) {
        const Box& frame = crop.geometry().crop;
        const Box region = crop.geometry().region;
        crop.findLosses(channel, recipe, settings, rule, part, [&](Shape corner, const BlockLoss& loss) {
            const LostPlace place{frame.z.begin + corner.z + loss.z, frame.y.begin + corner.y + loss.y,
                                  frame.x.begin + corner.x + loss.x, loss.excess};
            if (region.x.contains(place.x)) {
                count += weight;
                lost.worst.push_back(place);
            }
            if (lost.worst.size() >= 4 * LostPlaces::mostListed) {
                keepWorst(lost.worst);
            }
        });
    });
    keepWorst(lost.worst);
    lost.count = std::llround(count);
    return lost;
}

} // namespace apr
