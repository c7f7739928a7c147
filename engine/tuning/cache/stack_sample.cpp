#include "engine/tuning/cache/stack_sample.h"

#include "engine/tuning/cache/crop_reading.h"

#include <numeric>

namespace apr {
namespace {

constexpr int sampledRegions = 128;
/// The smallest that gives a fair estimate.
constexpr Shape smallestRegion{48, 48, 224};
/// What the look for detail may decode, for a full sample and for a small one.
constexpr std::int64_t scoutedVoxels = 1 << 28;
constexpr std::int64_t fewScoutedVoxels = 1 << 24;
constexpr std::int64_t alwaysWholeVoxels = std::int64_t{1} << 22;
/// A threshold's count takes about a tenth of a second on two cores.
constexpr std::int64_t largestSampleVoxels = std::int64_t{1} << 28;

std::size_t sampleBudget(const StackInput& input) {
    return input.budgetBytes() / 2;
}

/// For a small sample: fewer where each must be decoded from much larger chunks.
int fewRegionsOf(const Volume& volume) {
    constexpr std::int64_t mostDecodedVoxels = 1 << 27;
    const Shape chunk = volume.chunkShape();
    const Shape decoded{smallestRegion.z + chunk.z, smallestRegion.y + chunk.y, smallestRegion.x + chunk.x};
    return static_cast<int>(std::clamp<std::int64_t>(mostDecodedVoxels / decoded.count(), 8, 16));
}

Shape cropShapeOf(Shape region, Shape stack) {
    constexpr Shape margin = CropGeometry::sampleMargin;
    return {std::min(stack.z, region.z + 2 * margin.z), std::min(stack.y, region.y + 2 * margin.y),
            std::min(stack.x, region.x + 2 * margin.x)};
}

/// Where many crops lie in one compressed chunk, they are read together and held twice.
std::size_t keptBytes(const StackInput& input, const CropGeometry& geometry) {
    const std::size_t copyBytes =
        geometry.crop.shape().count() * bytesPerVoxel(input.type()) * input.channelCount();
    return memoryOf(input, geometry).held + (cropsShareChunks(*input.volume(0)) ? copyBytes : 0);
}

/// The largest regions of which the sample fits the budget.
Shape regionShapeFor(const StackInput& input) {
    const auto fits = [&](Shape region) {
        const Shape crop = cropShapeOf(region, input.shape());
        // The regions at the far ends can be larger, so some room stays free.
        return crop.count() * sampledRegions <= largestSampleVoxels &&
               memoryOf(input, CropGeometry::whole(crop)).held * sampledRegions <=
                   sampleBudget(input) / 8 * 7;
    };
    Shape region = smallestRegion;
    for (int Shape::* axis : {&Shape::x, &Shape::y, &Shape::z, &Shape::y, &Shape::x, &Shape::y, &Shape::y}) {
        Shape larger = region;
        larger.*axis *= 2;
        region = fits(larger) ? larger : region;
    }
    return region;
}

/// What a full sample cannot use of a large budget goes to the tiles.
std::size_t fullSampleBytes(const StackInput& input) {
    const Shape stack = input.shape();
    const Shape counts = RegionGrid(stack, regionShapeFor(input)).counts();
    const Shape mean{divideUp(stack.z, counts.z), divideUp(stack.y, counts.y), divideUp(stack.x, counts.x)};
    const std::size_t bytes =
        keptBytes(input, CropGeometry::whole(cropShapeOf(mean, stack))) * sampledRegions;
    // The larger regions are drawn more often.
    return std::min(sampleBudget(input), bytes / 7 * 8);
}

} // namespace

StackSample::StackSample(StackInput& input, std::int64_t wholeLimit, SampleSize size, std::size_t mostBytes)
    : m_input(input), m_size(size) {
    const CropGeometry whole = CropGeometry::whole(input.shape());
    const std::int64_t voxels = input.shape().count();
    if (voxels <= std::max(wholeLimit, alwaysWholeVoxels) && voxels / input.shape().z <= maxBandPlaneVoxels) {
        m_ownBytes = memoryOf(input, whole).held;
        if (voxels <= alwaysWholeVoxels || m_ownBytes <= input.budgetBytes() / 8 * 7) {
            m_whole = std::make_unique<CachedCrop>(input, whole);
            return;
        }
    }
    m_ownBytes = std::min(mostBytes, size == SampleSize::Full ? fullSampleBytes(input) : sampleBudget(input));
}

void StackSample::choose(const RunControl& control) {
    if (m_whole || !m_kept.empty()) {
        return;
    }
    const Volumes& channels = m_input.volumes();
    if (m_regions.empty()) {
        const int multiple = m_size == SampleSize::Medium ? 3 : 1;
        m_regions =
            m_size != SampleSize::Full
                ? chooseRegions(channels, smallestRegion, multiple * fewRegionsOf(*channels.front()),
                                multiple * fewScoutedVoxels, control)
                : chooseRegions(channels, regionShapeFor(m_input), sampledRegions, scoutedVoxels, control);
    }
    const bool readsTogether = cropsShareChunks(*channels.front());
    std::vector<Box> crops;
    std::size_t bytes = 0;
    for (const ChosenRegion& chosen : m_regions) {
        const CropGeometry geometry = CropGeometry::sample(m_input.shape(), chosen.region);
        bytes += keptBytes(m_input, geometry);
        if (bytes > m_ownBytes && !crops.empty()) {
            break;
        }
        crops.push_back(geometry.crop);
    }
    std::vector<Volumes> copies(crops.size());
    for (std::size_t channel = 0; readsTogether && channel < channels.size(); ++channel) {
        const auto read = readCrops(*channels[channel], crops, control);
        for (std::size_t index = 0; index < crops.size(); ++index) {
            copies[index].push_back(read[index]);
        }
    }
    for (std::size_t index = 0; index < crops.size(); ++index) {
        m_kept.emplace_back(m_input, CropGeometry::sample(m_input.shape(), m_regions[index].region),
                            copies[index]);
        m_kept.back().pin(m_pinned);
    }
}

void StackSample::forEach(const RunControl& control,
                          const std::function<void(CachedCrop&, double, const RunControl&)>& visit) {
    if (m_whole) {
        visit(*m_whole, 1, control);
        return;
    }
    choose(control);
    for (std::size_t index = 0; index < m_regions.size(); ++index) {
        const RunControl part = partOf(control, index, m_regions.size());
        part.throwIfCancelled();
        if (index < m_kept.size()) {
            visit(m_kept[index], m_regions[index].weight, part);
        } else {
            CachedCrop passing(m_input, CropGeometry::sample(m_input.shape(), m_regions[index].region));
            visit(passing, m_regions[index].weight, part);
        }
    }
}

std::vector<CachedCrop*> StackSample::keptCrops(const RunControl& control) {
    choose(control);
    std::vector<CachedCrop*> crops;
    for (CachedCrop& crop : m_kept) {
        crops.push_back(&crop);
    }
    return m_whole ? std::vector{m_whole.get()} : crops;
}

void StackSample::pin(const Recipe& recipe) {
    m_pinned = recipe;
    if (m_whole) {
        m_whole->pin(recipe);
    }
    for (CachedCrop& crop : m_kept) {
        crop.pin(recipe);
    }
}

std::vector<double> StackSample::particlesPerLevel(const Recipe& recipe, const RunControl& control) {
    std::vector<double> totals(Levels(m_input.shape()).finest() + 1);
    forEach(control, [&](CachedCrop& crop, double weight, const RunControl& part) {
        std::ranges::transform(totals, crop.particlesPerLevel(recipe, part), totals.begin(),
                               [weight](double total, double count) { return total + weight * count; });
    });
    return totals;
}

double StackSample::quickParticleCount(const Recipe& recipe, const RunControl& control) {
    constexpr std::size_t mostKept = 64;
    if (const auto known = std::ranges::find(m_quickCounts, recipe, &QuickCount::recipe);
        known != m_quickCounts.end()) {
        return known->particles;
    }
    m_quickCounts.push_front({recipe, countInKeptCrops(recipe, control)});
    m_quickCounts.resize(std::min(m_quickCounts.size(), mostKept));
    return m_quickCounts.front().particles;
}

double StackSample::countInKeptCrops(const Recipe& recipe, const RunControl& control) {
    if (m_whole) {
        return particleCount(recipe, control);
    }
    choose(control);
    double total = 0;
    for (std::size_t index = 0; index < m_kept.size(); ++index) {
        const std::vector<double> perLevel = m_kept[index].particlesPerLevel(recipe, control);
        total += m_regions[index].weight * std::accumulate(perLevel.begin(), perLevel.end(), 0.0);
    }
    return total * static_cast<double>(m_regions.size()) / static_cast<double>(m_kept.size());
}

double StackSample::particleCount(const Recipe& recipe, const RunControl& control) {
    const std::vector<double> perLevel = particlesPerLevel(recipe, control);
    return std::accumulate(perLevel.begin(), perLevel.end(), 0.0);
}

} // namespace apr
