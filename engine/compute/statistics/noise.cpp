#include "engine/compute/statistics/noise.h"

#include "engine/base/volume.h"
#include "engine/compute/statistics/magnitudes.h"
#include "engine/compute/statistics/moments.h"
#include "engine/compute/statistics/noise_curve.h"
#include "engine/compute/statistics/patch_grid.h"
#include "engine/compute/statistics/patch_noise.h"

#include <tbb/parallel_for.h>

namespace apr {
namespace {

constexpr int usualStripes = 32;
constexpr int usualPatches = 512;
/// A stack that is mostly padding or masked gets a larger sample.
constexpr int largerSample = 16;
constexpr std::size_t leastUsablePatches = 16;
constexpr int profileStripes = 4;
constexpr int profilePatchesPerStripe = 16;

constexpr double darkPercentile = 0.1;
/// The share of the true deviation that this percentile has among patches of pure noise.
constexpr double percentileShare = 0.935;
/// The deviation of rounding to integers.
constexpr double leastIntegerNoise = 0.29;
constexpr double leastFloatNoiseShare = 0x1p-18;
/// Noise that was really measured needs only to exceed the rounding of the background, by a few steps.
constexpr double backgroundShare = 0x1p-3;

struct StripeNoise {
    std::vector<PatchNoise> patches;
    /// Of the patches that show noise, packed.
    std::vector<float> voxels;
    /// Of the finite voxels in all sampled patches, usable or not.
    float lowest = INFINITY;
    Magnitudes magnitudes;
};

void copyPatch(const std::vector<float>& stripe, const PatchGrid& grid, int column, std::span<float> out) {
    const Shape patch = grid.patch();
    for (int y = 0; y < patch.y; ++y) {
        std::copy_n(&stripe[std::size_t{1} * y * grid.rowLength() + column * patch.x], patch.x,
                    &out[y * patch.x]);
    }
}

StripeNoise measureStripe(const Volume& volume, const Volume* mask, const PatchGrid& grid, Stripe stripe,
                          int patchCount, int turn) {
    const std::vector<float> voxels = readAsFloats(volume, grid.box(stripe));
    const std::vector<float> maskVoxels = mask ? readAsFloats(*mask, grid.box(stripe)) : std::vector<float>();
    StripeNoise result;
    std::vector<float> patch(grid.patch().count());
    std::vector<float>& usable = result.voxels;
    usable.reserve(patch.size() * patchCount);
    for (int index = 0; index < patchCount; ++index) {
        const int column = spreadPosition(index, patchCount, grid.patchesAcross(), turn);
        if (mask) {
            copyPatch(maskVoxels, grid, column, patch);
            if (std::ranges::count(patch, 0.0F) > 0) {
                continue;
            }
        }
        copyPatch(voxels, grid, column, patch);
        result.lowest = std::min(result.lowest, finiteExtremes(patch).lowest);
        if (volume.type() == VoxelType::Float32) {
            result.magnitudes.add(patch);
        }
        if (showsNoise(patch, grid.patch())) {
            usable.insert(usable.end(), patch.begin(), patch.end());
        }
    }
    result.patches = measurePatches(usable, grid.patch());
    return result;
}

/// Stripes that are `period` apart in the list sample the same columns.
std::vector<StripeNoise> measureStripes(const Volume& volume, const Volume* mask,
                                        const std::vector<Stripe>& stripes, int patchesPerStripe, int period,
                                        const RunControl& control) {
    const PatchGrid grid(volume.shape());
    std::vector<StripeNoise> results(stripes.size());
    tbb::parallel_for(0, static_cast<int>(stripes.size()), [&](int index) {
        control.throwIfCancelled();
        results[index] = tbb::this_task_arena::isolate([&] {
            return measureStripe(volume, mask, grid, stripes[index],
                                 std::min(patchesPerStripe, grid.patchesAcross()), index % period);
        });
    });
    return results;
}

StripeNoise pool(std::span<const StripeNoise> stripes) {
    StripeNoise all;
    all.voxels.reserve(stripes.empty() ? 0 : stripes.size() * stripes.front().voxels.capacity());
    for (const StripeNoise& stripe : stripes) {
        all.patches.insert(all.patches.end(), stripe.patches.begin(), stripe.patches.end());
        all.voxels.insert(all.voxels.end(), stripe.voxels.begin(), stripe.voxels.end());
        all.lowest = std::min(all.lowest, stripe.lowest);
        all.magnitudes.add(stripe.magnitudes);
    }
    return all;
}

/// Sorts the patches by `value`.
double darkPercentileOf(std::span<PatchNoise> patches, double PatchNoise::* value) {
    std::ranges::sort(patches, {}, value);
    const double rank = darkPercentile * static_cast<double>(patches.size() - 1);
    const auto below = static_cast<std::size_t>(rank);
    const std::size_t above = std::min(below + 1, patches.size() - 1);
    return std::lerp(patches[below].*value, patches[above].*value, rank - static_cast<double>(below));
}

/// Where the dark patches are a group apart, the percentile is taken among them. That of all patches lies too
/// high within the group: at its median if it is a fifth of the stack.
double darkDeviation(std::span<PatchNoise> patches) {
    constexpr double groupEnd = 1.15;
    constexpr double gapEnd = 1.3;
    const double ofAll = darkPercentileOf(patches, &PatchNoise::deviation);
    const auto countUpTo = [&](double factor) {
        return std::ranges::upper_bound(patches, factor * ofAll, {}, &PatchNoise::deviation) -
               patches.begin();
    };
    const auto group = countUpTo(groupEnd);
    const bool standsApart = 4 * (countUpTo(gapEnd) - group) < group;
    return standsApart ? darkPercentileOf(patches.first(group), &PatchNoise::deviation) : ofAll;
}

/// Noise is alike in many patches. What is left in the fading tails of a noiseless image is not.
bool isCommon(std::span<const PatchNoise> patches, double deviation) {
    constexpr double spread = 1.3;
    const auto isAlike = [deviation](const PatchNoise& patch) {
        return patch.deviation > deviation / spread && patch.deviation < deviation * spread;
    };
    return 12 * std::ranges::count_if(patches, isAlike) >= std::ssize(patches);
}

/// `magnitude` is that of the floats whose rounding must not count as detail.
float leastNoise(VoxelType type, double magnitude) {
    return static_cast<float>(type == VoxelType::Float32
                                  ? std::max<double>(FLT_MIN, magnitude * leastFloatNoiseShare)
                                  : leastIntegerNoise);
}

NoiseEstimate estimateFrom(StripeNoise& sample, VoxelType type) {
    const double largest = sample.magnitudes.largestOrdinary();
    if (sample.patches.empty()) {
        const float lowest = std::isfinite(sample.lowest) ? sample.lowest : 0;
        return {leastNoise(type, largest), lowest, false, {0, lowest, 0, lowest}};
    }
    const double deviation = darkDeviation(sample.patches);
    const double background = darkPercentileOf(sample.patches, &PatchNoise::mean);
    // However bright other parts are, they must not raise a noise that was really measured.
    const double magnitude = isCommon(sample.patches, deviation)
                                 ? std::min(largest, backgroundShare * std::abs(background))
                                 : largest;
    const auto noise = static_cast<float>(
        std::clamp<double>(deviation / percentileShare, leastNoise(type, magnitude), FLT_MAX));
    const auto level = static_cast<float>(background);
    return {noise, level, true, {deviation > 0 ? noise : 0, level, 0, level}};
}

} // namespace

NoiseEstimate estimateNoise(const Volume& volume, const Volume* mask, const RunControl& control) {
    const PatchGrid grid(volume.shape());
    const auto measure = [&](const std::vector<Stripe>& stripes, int patches) {
        return pool(measureStripes(volume, mask, stripes, divideUp(patches, static_cast<int>(stripes.size())),
                                   INT_MAX, control));
    };
    const std::vector<Stripe> usual = grid.sample(usualStripes);
    StripeNoise sample = measure(usual, usualPatches);
    if (sample.patches.size() < leastUsablePatches) {
        const std::vector<Stripe> larger = grid.sample(usualStripes * largerSample);
        if (larger.size() >= 2 * usual.size()) {
            // Both samples together stay within the share of the stack that may be read.
            const auto perPlane =
                static_cast<int>(std::ranges::count(larger, larger[0].plane, &Stripe::plane));
            const int planes = static_cast<int>(larger.size() - usual.size()) / perPlane;
            sample = measure(grid.spread(std::max(1, planes), perPlane), usualPatches * largerSample);
        }
    }
    NoiseEstimate estimate = estimateFrom(sample, volume.type());
    if (estimate.curve.dark > 0) {
        estimate.curve = measureNoiseCurve(estimate.curve.dark, sample.voxels, grid.patch());
    }
    return estimate;
}

std::vector<PlaneNoise> noiseProfile(const Volume& volume, const Volume* mask, int maxPlanes,
                                     const RunControl& control) {
    const PatchGrid grid(volume.shape());
    const int planeCount = std::clamp(maxPlanes, 1, grid.planes());
    const std::vector<Stripe> stripes =
        grid.spread(planeCount, planeCount == 1 ? usualStripes : profileStripes, false);
    const int perPlane = static_cast<int>(stripes.size()) / planeCount;
    const std::vector<StripeNoise> measured =
        measureStripes(volume, mask, stripes, profilePatchesPerStripe, perPlane, control);
    std::vector<PlaneNoise> profile;
    for (std::size_t first = 0; first < stripes.size(); first += perPlane) {
        StripeNoise plane = pool(std::span(measured).subspan(first, perPlane));
        profile.push_back({stripes[first].plane, estimateFrom(plane, volume.type())});
    }
    return profile;
}

} // namespace apr
