#include "engine/jobs/verify/comparison.h"

#include "engine/base/interleaved_volume.h"
#include "engine/compute/cpu/cpu_backend.h"
#include "engine/compute/pipeline/pass.h"
#include "engine/compute/pipeline/pass_plan.h"
#include "engine/jobs/verify/piece_check.h"

#include <deque>

namespace apr {
namespace {

constexpr int blockSide = LossRule::blockSide;

using Channels = std::span<const ComparedChannel>;

Volumes voxelsOf(Channels channels) {
    Volumes volumes;
    for (const ComparedChannel& channel : channels) {
        volumes.push_back(channel.source.voxels);
    }
    return volumes;
}

/// A pass that brings the source and the guard's limits on it, and the check of what each slab has brought.
class Comparison {
public:
    Comparison(Backend& backend, Channels channels, const PassPlan& plan)
        : m_plan(plan),
          m_goal{.mask = channels.front().source.mask},
          m_pass(backend, plan.levelPlan, voxelsOf(channels)),
          m_piece(pieceShapeOf(plan, backend.isGpu())) {
        for (const auto& [image, source] : channels) {
            m_goal.limits.emplace(m_checks.size(),
                                  GuardSettings{source.deviations, image.noise, source.intensityThreshold});
            m_checks.emplace_back(backend, image, clippedTo(m_piece, source.voxels->shape()));
        }
    }

    /// Returns the host memory that it needs besides.
    std::size_t prepare(const Box& band) {
        m_pass.beginRegion(band, false);
        m_pass.prepare(m_goal);
        return m_checks.size() * m_checks.front().hostBytes();
    }

    void run(const RunControl& control, std::vector<ErrorTotals>& errors) {
        const double rows = m_plan.levelPlan.levels.voxels().y;
        for (const Box& band : m_plan.bands()) {
            m_pass.beginRegion(band, false);
            m_pass.run(m_goal, spanOf(control, band.y.begin / rows, band.y.end / rows),
                       [&] { checkSlab(band); });
        }
        for (PieceCheck& check : m_checks) {
            errors.push_back(check.finish());
        }
    }

private:
    /// Whole rows of blocks, in step with the plan's batches. A card waits for each piece, so it gets fewer.
    [[nodiscard]] static Shape pieceShapeOf(const PassPlan& plan, bool onCard) {
        const std::size_t voxelsPerCell = onCard ? 40 : 8;
        const Shape shape = plan.levelPlan.levels.voxels();
        const int bandRows = std::min(plan.bandRows, roundUp(shape.y, blockSide));
        const auto blocksWithin = [&](std::size_t voxelsPerLength, int most) {
            const std::size_t blocks = voxelsPerCell * plan.batchCells / voxelsPerLength / blockSide;
            return blockSide * static_cast<int>(std::clamp<std::size_t>(blocks, 1, most / blockSide));
        };
        return {blocksWithin(std::size_t{1} * bandRows * shape.x,
                             plan.levelPlan.slabPlanes + LimitStage::lagVoxels),
                blocksWithin(std::size_t{1} * std::min(blockSide, shape.z) * shape.x, bandRows), shape.x};
    }

    [[nodiscard]] static Shape clippedTo(Shape piece, Shape whole) {
        return {std::min(piece.z, whole.z), std::min(piece.y, whole.y), whole.x};
    }

    void checkSlab(const Box& band) {
        const Range cells = m_pass.limits(0).lastCells().z;
        const Range planes = Range{2 * cells.begin, 2 * cells.end}.clippedTo(band.z);
        for (int z = planes.begin; z < planes.end; z += m_piece.z) {
            for (int y = band.y.begin; y < band.y.end; y += m_piece.y) {
                const Box piece{Range{z, z + m_piece.z}.clippedTo(planes),
                                Range{y, y + m_piece.y}.clippedTo(band.y), band.x};
                for (int channel = 0; channel < std::ssize(m_checks); ++channel) {
                    m_checks[channel].check(piece, m_pass.limitedVoxels(channel),
                                            m_pass.limits(channel).limits());
                }
            }
        }
    }

    PassPlan m_plan;
    PassGoal m_goal;
    Pass m_pass;
    Shape m_piece;
    std::deque<PieceCheck> m_checks;
};

/// `channels` must outlive it.
Planner plannerFor(const Backend& backend, Channels channels, std::size_t memoryBytes) {
    return {backend, channels.front().source.voxels->shape(), memoryBytes,
            [channels](Backend& tally, const PassPlan& plan, const Box& band, const auto& whileBuilt) {
                Comparison trial(tally, channels, plan);
                const std::size_t hostBytes = trial.prepare(band);
                whileBuilt();
                return hostBytes;
            }};
}

/// With an image that takes as much memory as any file of that source does.
ComparedChannel largestOf(const SourceImage& source) {
    ComparedChannel channel{{}, source};
    channel.image.particles = {source.voxels->shape(), VoxelType::Float32, 1, nullptr, nullptr};
    return channel;
}

/// The first channel, and those after it that share its pixels.
Channels interleavedWithFirst(Channels channels) {
    const auto other =
        std::find_if(channels.begin() + 1, channels.end(), [&](const ComparedChannel& channel) {
            return !sharePixels(*channels.front().source.voxels, *channel.source.voxels);
        });
    return {channels.begin(), other};
}

} // namespace

std::size_t leastComparisonBytes(Shape shape, VoxelType type) {
    const std::array channels{largestOf({std::make_shared<MemoryVolume>(shape, type, nullptr)})};
    return plannerFor(*makeCpuBackend(), channels, 0).leastHostBytes();
}

std::size_t mostComparisonBytes(std::span<const SourceImage> channels) {
    std::vector<ComparedChannel> largest;
    std::ranges::transform(channels, std::back_inserter(largest), largestOf);
    return SIZE_MAX -
           plannerFor(*makeCpuBackend(), interleavedWithFirst(largest), SIZE_MAX).fastestOrThrow().spoolBytes;
}

std::vector<ErrorTotals> compareWithSource(Backend& backend, Channels channels, std::size_t memoryBytes,
                                           const RunControl& control) {
    std::vector<ErrorTotals> errors;
    const auto shareOf = [&](std::size_t count) {
        return static_cast<double>(count) / static_cast<double>(channels.size());
    };
    while (errors.size() < channels.size()) {
        const Channels joined = interleavedWithFirst(channels.subspan(errors.size()));
        const PassPlan alone = plannerFor(backend, joined.first(1), memoryBytes).fastestOrLeast();
        const auto together =
            joined.size() > 1 ? plannerFor(backend, joined, memoryBytes).fastest() : std::nullopt;
        // Each band is a pass over the file too.
        const bool joins = together && together->bands().size() <= joined.size() * alone.bands().size();
        const Channels taken = joins ? joined : joined.first(1);
        Comparison(backend, taken, joins ? *together : alone)
            .run(spanOf(control, shareOf(errors.size()), shareOf(errors.size() + taken.size())), errors);
    }
    return errors;
}

} // namespace apr
