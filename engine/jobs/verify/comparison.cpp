#include "engine/jobs/verify/comparison.h"

#include "engine/compute/cpu/cpu_backend.h"
#include "engine/compute/pipeline/pass.h"
#include "engine/compute/pipeline/pass_plan.h"
#include "engine/jobs/verify/piece_check.h"

namespace apr {
namespace {

constexpr int blockSide = LossRule::blockSide;

/// A pass that brings the source and the guard's limits on it, and the check of what each slab has brought.
class Comparison {
public:
    Comparison(Backend& backend, const StoredImage& image, const SourceImage& source, const PassPlan& plan)
        : m_plan(plan),
          m_goal{.limits = {{0, {source.deviations, image.noise, source.intensityThreshold}}},
                 .mask = source.mask},
          m_pass(backend, plan.levelPlan, {source.voxels}),
          m_piece(pieceShapeOf(plan, backend.isGpu())),
          m_check(backend, image, clippedTo(m_piece, source.voxels->shape())) {}

    /// Returns the host memory that it needs besides.
    std::size_t prepare(const Box& band) {
        m_pass.beginRegion(band, false);
        m_pass.prepare(m_goal);
        return m_check.hostBytes();
    }

    ErrorTotals run(const RunControl& control) {
        const double rows = m_plan.levelPlan.levels.voxels().y;
        for (const Box& band : m_plan.bands()) {
            m_pass.beginRegion(band, false);
            m_pass.run(m_goal, spanOf(control, band.y.begin / rows, band.y.end / rows),
                       [&] { checkSlab(band); });
        }
        return m_check.errors();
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
        const Range cells = m_pass.limits().lastCells().z;
        const Range planes = Range{2 * cells.begin, 2 * cells.end}.clippedTo(band.z);
        for (int z = planes.begin; z < planes.end; z += m_piece.z) {
            for (int y = band.y.begin; y < band.y.end; y += m_piece.y) {
                m_check.check({Range{z, z + m_piece.z}.clippedTo(planes),
                               Range{y, y + m_piece.y}.clippedTo(band.y), band.x},
                              m_pass.limitedVoxels(), m_pass.limits().limits());
            }
        }
    }

    PassPlan m_plan;
    PassGoal m_goal;
    Pass m_pass;
    Shape m_piece;
    PieceCheck m_check;
};

/// `image` and `source` must outlive it.
Planner plannerFor(const Backend& backend, const StoredImage& image, const SourceImage& source,
                   std::size_t memoryBytes) {
    return {backend, source.voxels->shape(), memoryBytes,
            [&](Backend& tally, const PassPlan& plan, const Box& band, const auto& whileBuilt) {
                Comparison trial(tally, image, source, plan);
                const std::size_t hostBytes = trial.prepare(band);
                whileBuilt();
                return hostBytes;
            }};
}

/// One that takes as much memory as any file of that source does.
StoredImage largestImageOf(const Volume& voxels) {
    StoredImage image;
    image.particles = {voxels.shape(), VoxelType::Float32, 1, nullptr, nullptr};
    return image;
}

} // namespace

std::size_t leastComparisonBytes(Shape shape, VoxelType type) {
    const SourceImage source{std::make_shared<MemoryVolume>(shape, type, nullptr)};
    return plannerFor(*makeCpuBackend(), largestImageOf(*source.voxels), source, 0).leastHostBytes();
}

std::size_t mostComparisonBytes(const SourceImage& source) {
    return SIZE_MAX - plannerFor(*makeCpuBackend(), largestImageOf(*source.voxels), source, SIZE_MAX)
                          .fastestOrThrow()
                          .spoolBytes;
}

ErrorTotals compareWithSource(Backend& backend, const StoredImage& image, const SourceImage& source,
                              std::size_t memoryBytes, const RunControl& control) {
    const PassPlan plan = plannerFor(backend, image, source, memoryBytes).fastestOrLeast();
    return Comparison(backend, image, source, plan).run(control);
}

} // namespace apr
