#include "engine/tuning/cache/sample_choice.h"

#include "engine/base/volume.h"
#include "engine/compute/statistics/noise.h"
#include "engine/compute/statistics/patch_grid.h"

#include <tbb/parallel_for.h>

#include <cmath>
#include <numbers>

namespace apr {
namespace {

constexpr int scoutedPlaneStep = 16;
constexpr int patchSide = 4;
/// Noise alone seldom spans this many σ within a patch.
constexpr float detailContrast = 7;
/// Every region keeps a chance, as if this share of its patches showed detail.
constexpr double leastDetailShare = 0.004;
/// ... or this share of the average, if that is more.
constexpr double leastRelativeDetail = 0.25;

struct Candidate {
    Box region;
    /// The share of its scouted patches that show detail.
    double detail = 0;
};

/// Counts the patches of one plane, given as the rows of `frame`, whose values span more than `contrast`.
int countDetailedPatches(const float* plane, const Box& frame, const Box& region, float contrast) {
    const int width = region.x.size();
    std::vector<float> lowest(width);
    std::vector<float> highest(width);
    int detailed = 0;
    for (int y = region.y.begin; y < region.y.end; y += patchSide) {
        std::ranges::fill(lowest, INFINITY);
        std::ranges::fill(highest, -INFINITY);
        for (int row = y; row < std::min(y + patchSide, region.y.end); ++row) {
            const float* voxels =
                plane + std::int64_t{row - frame.y.begin} * frame.x.size() + (region.x.begin - frame.x.begin);
            for (int x = 0; x < width; ++x) {
                lowest[x] = std::min(lowest[x], voxels[x]);
                highest[x] = std::max(highest[x], voxels[x]);
            }
        }
        for (int x = 0; x + patchSide <= width; x += patchSide) {
            const float low = *std::min_element(&lowest[x], &lowest[x] + patchSide);
            detailed += *std::max_element(&highest[x], &highest[x] + patchSide) - low > contrast ? 1 : 0;
        }
    }
    return detailed;
}

/// Adds the detail of one channel to regions that share their planes and form a box.
void scout(const Volume& volume, float contrast, std::span<Candidate> group) {
    const Box& first = group.front().region;
    const Box& last = group.back().region;
    const int planes = divideUp(first.z.size(), scoutedPlaneStep);
    for (int index = 0; index < planes; ++index) {
        const int z = first.z.begin + spreadPosition(index, planes, first.z.size());
        const Box frame{{z, z + 1}, {first.y.begin, last.y.end}, {first.x.begin, last.x.end}};
        const std::vector<float> plane = readAsFloats(volume, frame);
        for (Candidate& candidate : group) {
            const double patches = static_cast<double>(candidate.region.y.size()) *
                                   candidate.region.x.size() / (patchSide * patchSide) * planes;
            candidate.detail +=
                countDetailedPatches(plane.data(), frame, candidate.region, contrast) / patches;
        }
    }
}

/// The groups of regions to look at, each read at once, and the share of all groups that they are.
std::pair<std::vector<std::vector<Candidate>>, double>
groupsToScout(const Volume& volume, const RegionGrid& grid, int wantedRegions, std::int64_t scoutedVoxels) {
    constexpr int groupColumns = 2048;
    const Shape chunk = volume.chunkShape();
    const Shape region = grid.regionShape();
    const Shape perGroup{1, divideUp(2 * chunk.y, region.y),
                         divideUp(std::max(groupColumns, chunk.x), region.x)};
    const RegionGrid groups(grid.counts(), perGroup);
    const double decoded = static_cast<double>(divideUp(region.z, scoutedPlaneStep)) * chunk.z *
                           (groups.regionShape().y * region.y + chunk.y - 1) * groups.regionShape().x *
                           region.x;
    const auto affordable = static_cast<std::int64_t>(static_cast<double>(scoutedVoxels) / decoded);
    std::vector<std::vector<Candidate>> chosen;
    for (const Box& group : groups.spread(std::max<std::int64_t>(affordable, wantedRegions / 4))) {
        std::vector<Candidate>& members = chosen.emplace_back();
        for (int y = group.y.begin; y < group.y.end; ++y) {
            for (int x = group.x.begin; x < group.x.end; ++x) {
                members.push_back({grid.region(group.z.begin, y, x)});
            }
        }
    }
    const double share = static_cast<double>(chosen.size()) / static_cast<double>(groups.counts().count());
    return {std::move(chosen), share};
}

/// Systematic sampling with chances in proportion to size, from candidates in order of detail.
std::vector<ChosenRegion> drawRegions(std::vector<Candidate> candidates, int count) {
    std::ranges::stable_sort(candidates, std::greater(), &Candidate::detail);
    double meanDetail = 0;
    for (const Candidate& candidate : candidates) {
        meanDetail += candidate.detail / static_cast<double>(candidates.size());
    }
    const double least = std::max(leastDetailShare, leastRelativeDetail * meanDetail);
    const auto size = [&](const Candidate& candidate) {
        return (candidate.detail + least) * static_cast<double>(candidate.region.shape().count());
    };
    double sizeLeft = 0;
    for (const Candidate& candidate : candidates) {
        sizeLeft += size(candidate);
    }
    std::vector<ChosenRegion> chosen;
    double drawsLeft = count;
    double due = 0.5;
    for (const Candidate& candidate : candidates) {
        // What a certain candidate does not use of its share goes to the others.
        const double chance =
            std::clamp(drawsLeft * size(candidate) / std::max(sizeLeft, size(candidate)), 0.0, 1.0);
        drawsLeft -= chance;
        sizeLeft -= size(candidate);
        due += chance;
        if (due >= 1) {
            due -= 1;
            chosen.push_back({candidate.region, 1 / chance});
        }
    }
    return chosen;
}

/// Reorders by the golden ratio, so that every leading part is an even sample.
std::vector<ChosenRegion> interleave(const std::vector<ChosenRegion>& regions) {
    std::vector<std::pair<double, ChosenRegion>> keyed;
    for (const ChosenRegion& region : regions) {
        keyed.emplace_back(std::fmod(0.5 + static_cast<double>(keyed.size()) * std::numbers::phi, 1.0),
                           region);
    }
    std::ranges::sort(keyed, {}, [](const auto& entry) { return entry.first; });
    std::vector<ChosenRegion> ordered;
    for (const auto& entry : keyed) {
        ordered.push_back(entry.second);
    }
    return ordered;
}

} // namespace

RegionGrid::RegionGrid(Shape stack, Shape region)
    : m_stack(stack),
      m_region{std::min(region.z, stack.z), std::min(region.y, stack.y), std::min(region.x, stack.x)} {
    const auto along = [](int length, int side) { return (length + side / 2) / side; };
    m_counts = {along(stack.z, m_region.z), along(stack.y, m_region.y), along(stack.x, m_region.x)};
}

Box RegionGrid::region(int z, int y, int x) const {
    const auto along = [](int index, int count, int side, int length) {
        return Range{index * side, index + 1 == count ? length : (index + 1) * side};
    };
    return {along(z, m_counts.z, m_region.z, m_stack.z), along(y, m_counts.y, m_region.y, m_stack.y),
            along(x, m_counts.x, m_region.x, m_stack.x)};
}

std::vector<Box> RegionGrid::spread(std::int64_t count) const {
    const auto total = static_cast<int>(m_counts.count());
    const auto wanted = static_cast<int>(std::clamp<std::int64_t>(count, 1, total));
    std::vector<Box> regions;
    for (int turn = 0; turn < wanted; ++turn) {
        const int index = spreadPosition(turn, wanted, total, turn);
        regions.push_back(
            region(index / m_counts.x / m_counts.y, index / m_counts.x % m_counts.y, index % m_counts.x));
    }
    return regions;
}

std::vector<ChosenRegion> chooseRegions(std::span<const std::shared_ptr<const Volume>> channels,
                                        Shape regionShape, int count, std::int64_t scoutedVoxels,
                                        const RunControl& control) {
    const RegionGrid grid(channels.front()->shape(), regionShape);
    auto [groups, scoutedShare] = groupsToScout(*channels.front(), grid, count, scoutedVoxels);
    for (const auto& volume : channels) {
        const float contrast = detailContrast * estimateNoise(*volume, nullptr, control).noise;
        tbb::parallel_for(std::size_t{0}, groups.size(), [&](std::size_t index) {
            control.throwIfCancelled();
            scout(*volume, contrast, groups[index]);
        });
    }
    std::vector<Candidate> candidates;
    for (const auto& group : groups) {
        candidates.insert(candidates.end(), group.begin(), group.end());
    }
    std::vector<ChosenRegion> chosen = interleave(drawRegions(std::move(candidates), count));
    for (ChosenRegion& region : chosen) {
        region.weight /= scoutedShare;
    }
    return chosen;
}

} // namespace apr
