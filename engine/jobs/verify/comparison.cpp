#include "engine/jobs/verify/comparison.h"

#include "engine/base/platform/subnormals.h"
#include "engine/compute/cpu/cpu_backend.h"
#include "engine/compute/pipeline/limit_stage.h"
#include "engine/compute/pipeline/pass_plan.h"
#include "engine/jobs/verify/voxel_check.h"

#include <tbb/concurrent_queue.h>
#include <tbb/parallel_for_each.h>
#include <tbb/task_arena.h>

// The source streams through the guard's own stage of limits, in slabs and bands as a conversion does. What
// has its limits is checked in pieces of whole blocks, which hold the cells of the finest levels whole.
// Coarser cells are summed up row by row, and checked as they are completed.
namespace apr {
namespace {

constexpr int blockSide = LossRule::blockSide;
constexpr int blockShift = 3;
static_assert(1 << blockShift == blockSide);

int pieceRowsOf(Shape shape) {
    constexpr int pieceVoxels = 1 << 18;
    return roundUp(divideUp(pieceVoxels, std::min(blockSide, shape.z) * shape.x), blockSide);
}

/// The voxels and limits of one band.
class BandStream {
public:
    BandStream(Backend& backend, const SourceImage& source, const NoiseCurve& noise, const Box& band,
               int slabPlanes)
        : m_limits(backend, source.voxels->shape(), {source.deviations, noise, source.intensityThreshold},
                   cellsCovering(band, 2), slabPlanes),
          m_voxels(backend, source.voxels, m_limits.voxels(),
                   slabPlanes + LimitStage::lagVoxels + LimitStage::halo.ahead),
          m_band(band) {
        if (source.mask) {
            m_mask.emplace(backend, asByteMask(source.mask), band, slabPlanes + LimitStage::lagVoxels);
        }
    }

    /// Takes in the slab that ends at `planeEnd`. The result may be empty, and is valid until the next call.
    SourceBlocks advance(int planeEnd) {
        m_voxels.loadTo(planeEnd + LimitStage::halo.ahead);
        if (m_mask) {
            m_mask->loadTo(planeEnd);
        }
        m_limits.advance(m_voxels, m_mask ? &*m_mask : nullptr, planeEnd);
        const Range cells = m_limits.lastCells().z;
        return {{Range{2 * cells.begin, 2 * cells.end}.clippedTo(m_band.z), m_band.y, m_band.x},
                m_voxels.type(),
                m_voxels.grid().view<std::byte>(),
                m_limits.limits()};
    }

private:
    LimitStage m_limits;
    VoxelRing m_voxels;
    std::optional<VoxelRing> m_mask;
    Box m_band;
};

struct Plan {
    int slabPlanes;
    int bandRows;
    /// The pieces that are checked at once.
    int threads;
};

std::size_t bytesFor(const Backend& cpu, const SourceImage& source, const Plan& plan) {
    const Shape shape = source.voxels->shape();
    // A band in the middle has its halo on both sides.
    const int rows = std::min(plan.bandRows, shape.y);
    const int first = (shape.y - rows) / 2 / blockSide * blockSide;
    TallyingBackend tally(cpu);
    const BandStream stream(tally, source, {}, {{0, shape.z}, {first, first + rows}, {0, shape.x}},
                            plan.slabPlanes);
    const Shape piece{std::min(blockSide, shape.z), std::min(pieceRowsOf(shape), rows), shape.x};
    const int pieces =
        divideUp(std::min(plan.slabPlanes + blockSide, shape.z), piece.z) * divideUp(rows, piece.y);
    // One plane of the sums over cells of side 2, and the coarser sums.
    const std::size_t sumBytes = sizeof(VoxelSum) / 2 * piece.y * piece.x;
    return tally.bytes() +
           std::min(plan.threads, pieces) * (VoxelCheck::bytesFor(piece, VoxelType::Float32) + sumBytes);
}

Plan fastestPlan(Shape shape) {
    constexpr std::int64_t voxelsPerThread = 1 << 20;
    const int threads = tbb::this_task_arena::max_concurrency();
    // A source's planes may each be decoded by one thread.
    const std::int64_t planes =
        std::max<std::int64_t>(threads, threads * voxelsPerThread / shape.y / shape.x);
    return {
        roundUp(static_cast<int>(std::min<std::int64_t>(planes, shape.z)), blockSide),
        roundUp(static_cast<int>(std::min<std::int64_t>(shape.y, maxBandPlaneVoxels / shape.x)), blockSide),
        threads};
}

/// Thinner slabs come first, as bands read their halos twice.
Plan planWithin(const Backend& cpu, const SourceImage& source, std::size_t memoryBytes) {
    const Shape shape = source.voxels->shape();
    Plan plan = fastestPlan(shape);
    while (bytesFor(cpu, source, plan) > memoryBytes) {
        if (plan.slabPlanes > blockSide) {
            plan.slabPlanes = roundUp(plan.slabPlanes / 2, blockSide);
        } else if (plan.bandRows > blockSide) {
            const int evenRows = divideUp(shape.y, divideUp(shape.y, plan.bandRows) + 1);
            plan.bandRows = std::min(roundUp(evenRows, blockSide), plan.bandRows - blockSide);
        } else {
            plan.threads = 1;
            break;
        }
    }
    return plan;
}

/// The levels whose cells are larger than a block.
class CoarseLevels {
public:
    explicit CoarseLevels(const StoredImage& image) : m_levels(image.particles.shape), m_check(image) {}

    /// Takes each row of the sums of `level` once, in any order.
    void add(int level, const SumGrid& sums) {
        for (int z = sums.box.z.begin; z < sums.box.z.end && level > 0; ++z) {
            for (int y = sums.box.y.begin; y < sums.box.y.end; ++y) {
                addRow(level, sums.part({z, z + 1}, {y, y + 1}));
            }
        }
    }

private:
    struct ParentRow {
        std::vector<VoxelSum> sums;
        int childRows = 0;
    };

    void addRow(int level, const SumGrid& children) {
        const Box box = coarsened(children.box, 1);
        const std::array key{level - 1, box.z.begin, box.y.begin};
        ParentRow& row = m_begun[key];
        row.sums.resize(box.x.end);
        const auto parents = SumGrid::packed(box, row.sums.data());
        addToParents(children, parents);
        const Shape grid = m_levels.grid(level);
        if (++row.childRows ==
            std::min(2, grid.z - 2 * box.z.begin) * std::min(2, grid.y - 2 * box.y.begin)) {
            m_check.checkCells(level - 1, parents);
            add(level - 1, parents);
            m_begun.erase(key);
        }
    }

    Levels m_levels;
    ValueCheck m_check;
    /// By level, plane and row.
    std::map<std::array<int, 3>, ParentRow> m_begun;
};

class Comparison {
public:
    Comparison(const StoredImage& image, int threads, const RunControl& control)
        : m_image(image),
          m_control(control),
          m_levels(image.particles.shape),
          m_shift(std::min(blockShift, m_levels.finest())),
          m_threads(threads),
          m_coarse(image) {}

    void check(const SourceBlocks& source) {
        std::vector<Piece> pieces;
        for (const Range z : cutAtMultiples(source.box.z, blockSide)) {
            for (const Range y : cutAtMultiples(source.box.y, pieceRowsOf(m_levels.voxels()))) {
                pieces.push_back({{z, y, source.box.x}, {}, {}});
            }
        }
        const auto checkOne = [&](Piece& piece) { checkPiece(source, piece); };
        if (m_threads > 1) {
            tbb::parallel_for_each(pieces, checkOne);
        } else {
            std::ranges::for_each(pieces, checkOne);
        }
        for (Piece& piece : pieces) {
            m_errors.merge(piece.errors);
            m_coarse.add(m_levels.finest() - m_shift,
                         SumGrid::packed(coarsened(piece.box, m_shift), piece.sums.data()));
        }
    }

    [[nodiscard]] const ErrorTotals& errors() const { return m_errors; }

private:
    struct Piece {
        Box box;
        ErrorTotals errors;
        /// On the coarsest level that a block holds whole.
        std::vector<VoxelSum> sums;
    };

    struct Scratch {
        explicit Scratch(const StoredImage& image) : voxels(image), cells(image) {}

        VoxelCheck voxels;
        ValueCheck cells;
        std::array<std::vector<VoxelSum>, blockShift + 1> sums;
    };

    void checkPiece(SourceBlocks source, Piece& piece) {
        m_control.throwIfCancelled();
        // As the backends do, or the limits would not be the guard's.
        const FlushSubnormals flush;
        std::unique_ptr<Scratch> scratch;
        if (!m_idleScratch.try_pop(scratch)) {
            scratch = std::make_unique<Scratch>(m_image);
        }
        source.box = piece.box;
        piece.errors = scratch->voxels.check(source);
        const SumGrid sums = checkCells(source, *scratch);
        piece.sums.assign(sums.items, sums.items + sums.box.shape().count());
        m_idleScratch.push(std::move(scratch));
    }

    /// Returns the sums of the coarsest level that it has checked.
    SumGrid checkCells(const SourceBlocks& source, Scratch& scratch) const {
        const Box& box = source.box;
        // The sums over cells of side 2 outweigh the voxels, so only one plane of them is held.
        const SumGrid sideFour = zeroSums(scratch.sums[2], coarsened(box, 2));
        SumGrid sums = sideFour;
        for (const Range planes : cutAtMultiples(box.z, 2)) {
            sums = visitVoxelType(source.type, [&]<class Voxel>(Voxel) {
                return sumVoxels(source.voxels.as<Voxel>(), {planes, box.y, box.x}, scratch.sums[1]);
            });
            scratch.cells.checkCells(m_levels.finest() - 1, sums);
            addToParents(sums, sideFour);
        }
        for (int shift = 2; shift <= m_shift; ++shift) {
            if (shift == 2) {
                sums = sideFour;
            } else {
                addToParents(sums, zeroSums(scratch.sums[shift], coarsened(box, shift)));
                sums = SumGrid::packed(coarsened(box, shift), scratch.sums[shift].data());
            }
            scratch.cells.checkCells(m_levels.finest() - shift, sums);
        }
        return sums;
    }

    const StoredImage& m_image;
    const RunControl& m_control;
    Levels m_levels;
    int m_shift;
    int m_threads;
    CoarseLevels m_coarse;
    ErrorTotals m_errors;
    /// As many as were in use at once, which may be far fewer than there are threads.
    tbb::concurrent_queue<std::unique_ptr<Scratch>> m_idleScratch;
};

} // namespace

std::size_t leastComparisonBytes(Shape shape, VoxelType type) {
    return bytesFor(*makeCpuBackend(), {std::make_shared<MemoryVolume>(shape, type, nullptr)},
                    {blockSide, blockSide, 1});
}

std::size_t mostComparisonBytes(const SourceImage& source) {
    return bytesFor(*makeCpuBackend(), source, fastestPlan(source.voxels->shape()));
}

ErrorTotals compareWithSource(Backend& cpu, const StoredImage& image, const SourceImage& source,
                              std::size_t memoryBytes, const RunControl& control) {
    const Backend::WorkScope scope(cpu, control.stop);
    const Plan plan = planWithin(cpu, source, memoryBytes);
    const Box whole = Box::whole(source.voxels->shape());
    Comparison comparison(image, plan.threads, control);
    for (const Range rows : cutAtMultiples(whole.y, plan.bandRows)) {
        if (rows != whole.y) {
            // Bands differ in size, so one has no use for the buffers of another.
            cpu.releaseIdleMemory();
        }
        BandStream stream(cpu, source, image.noise, {whole.z, rows, whole.x}, plan.slabPlanes);
        for (const Range planes : cutAtMultiples(whole.z, plan.slabPlanes)) {
            if (const SourceBlocks blocks = stream.advance(planes.begin + plan.slabPlanes);
                !blocks.box.empty()) {
                comparison.check(blocks);
            }
            control.advance((rows.begin + 1.0 * rows.size() * planes.end / whole.z.end) / whole.y.end);
        }
    }
    return comparison.errors();
}

} // namespace apr
